"""What a write, a commit, a push and CI meet."""
