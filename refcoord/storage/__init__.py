"""Storage: the local view, the private ref store, transport and the user's repository."""
