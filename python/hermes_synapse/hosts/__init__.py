"""The programs that we live in, and their installers."""
