"""The objects around the avatars: shapes, tracks and collision."""
