"""Files of characters, motion, meshes and tables."""
