"""The morning report and the periodic check."""
