"""Fragments that change a hot Markdown file without editing it."""
