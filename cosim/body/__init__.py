"""Bodies: rotations, skeletons, poses, kinematics and rigs."""
