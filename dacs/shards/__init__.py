"""One scenario's avatars, spread over Ray actors."""
