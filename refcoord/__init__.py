"""Stops concurrent coding agents and people from overwriting each other's work."""

__version__ = "0.1.0"
