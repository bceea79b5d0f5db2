"""What clones sign and exchange, and when (spec R, S, C, E, T, W)."""
