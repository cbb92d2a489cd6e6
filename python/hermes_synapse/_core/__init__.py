"""Cython types over the C in `csrc/`."""
