"""A coordinated clone, and the sessions at work in it."""
