"""Inverse kinematics, and what builds on it: retargeting, and joins between motions."""
