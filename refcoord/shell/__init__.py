"""What a shell command is going to do."""
