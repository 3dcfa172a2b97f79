"""What every sensor, analyzer and effector is made of."""
