"""Inverse kinematics (IK), retargeting, and transitions between motions."""
