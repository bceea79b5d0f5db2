"""Foreseeing merge conflicts between this worktree and work elsewhere."""
