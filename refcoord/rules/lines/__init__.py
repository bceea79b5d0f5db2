"""Whose uncommitted lines are whose (spec L)."""
