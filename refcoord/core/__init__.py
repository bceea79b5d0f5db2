"""The words that every feature shares: the model, the policy, paths, limits and messages."""
