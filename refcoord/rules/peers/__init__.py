"""Summaries, collisions and directives (spec A, D)."""
