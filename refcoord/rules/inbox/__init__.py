"""Fragments and the Markdown that they change (spec F)."""
