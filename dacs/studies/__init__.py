"""Many trials of one scenario: their design, their running, and what they give."""
