"""What an agent is told about the conversation so far: briefs, topics and checkpoints."""
