"""Numerical pieces that the models share. This package registers nothing."""
