"""What command lines and patches do to files."""
