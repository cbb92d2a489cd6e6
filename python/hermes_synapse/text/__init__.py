"""Words, dates, token counts and ranking."""
