"""The co-simulator: MMUs, instructions, constraints, claims and events."""
