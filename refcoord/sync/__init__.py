"""Exchanging records with the remote."""
