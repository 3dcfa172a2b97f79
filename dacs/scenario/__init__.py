"""The scenario file: its format, and the readers that build a `Scenario` from it."""
