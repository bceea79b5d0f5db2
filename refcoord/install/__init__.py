"""Putting hooks in place, checking that they fire, and taking them out again."""
