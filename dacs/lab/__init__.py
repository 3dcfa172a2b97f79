"""The live lab in the browser."""
