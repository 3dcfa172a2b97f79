"""Effectors, and the muscles and stops that they are made of."""
