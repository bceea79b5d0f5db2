"""Making, ending and looking up claims."""
