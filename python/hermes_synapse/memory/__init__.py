"""Messages, facts and recall."""
