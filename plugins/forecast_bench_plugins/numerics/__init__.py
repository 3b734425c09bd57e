"""Compiled pieces that the statistical models share. This package registers nothing."""
