"""What a write, a shell command, a commit, a push and CI meet."""
