"""Files, paths, processes and locks on each operating system."""
