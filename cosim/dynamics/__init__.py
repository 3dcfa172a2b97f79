"""Rigid-body dynamics of an avatar's deviation from its intended motion, on MuJoCo."""
