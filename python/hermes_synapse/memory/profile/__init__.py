"""What a prompt is told about a person: their card, curated memory, and the layered context of a conversation."""
