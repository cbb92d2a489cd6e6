"""Fault runs: tasks go through a shared queue while its processes are killed at random."""
