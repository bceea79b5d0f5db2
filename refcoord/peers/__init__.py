"""What sessions are doing, and the directives that they send each other."""
