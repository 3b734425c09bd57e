"""The command line: one thin module a command, over the Python API."""
