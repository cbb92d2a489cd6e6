"""Moving a store's content: out to JSON Lines and back, and in from the original skill's file."""
