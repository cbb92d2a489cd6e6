"""Reports, schedule entries, delivery and the tunnel watchdog. Scheduling itself is left to the host or the system."""
