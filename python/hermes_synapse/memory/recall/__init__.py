"""Finds the facts that bear on a question or a message."""
