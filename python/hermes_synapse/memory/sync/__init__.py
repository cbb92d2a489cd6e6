"""Keeps the store in step with a host's history."""
