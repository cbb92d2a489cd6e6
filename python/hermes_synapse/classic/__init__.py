"""The names of the original skills, as adapters over the engine. docs/classic.md is the manual."""
