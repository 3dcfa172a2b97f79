"""Studies of many trials of one scenario: their design, execution and results."""
