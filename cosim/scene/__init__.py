"""What surrounds the avatars: objects, the ground, other people, collision and routes."""
