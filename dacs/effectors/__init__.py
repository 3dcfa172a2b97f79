"""Effectors, with their muscle model, joint limits and smoothing."""
