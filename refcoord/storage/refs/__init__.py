"""The coordination refs: the private store, and its way to the remote."""
