"""File-to-file operations, one for each command."""
