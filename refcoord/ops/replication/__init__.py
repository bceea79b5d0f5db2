"""Keeping the view and the remote in step."""
