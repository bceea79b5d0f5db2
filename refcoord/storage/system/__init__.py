"""Files, processes and locks, alike on every system and cheap to import."""
