"""The `dacs` command."""
