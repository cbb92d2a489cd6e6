"""Scheduled jobs: their records and scripts, and their entries for Hermes Agent and for the system's schedulers."""
