"""The view: one SQLite file for each clone, and a class for each kind of row."""
