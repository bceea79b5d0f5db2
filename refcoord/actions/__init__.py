"""The commands that need guards or the remote."""
