"""Motion Model Units (MMUs) for planned motions, such as walking, reaching and gestures."""
