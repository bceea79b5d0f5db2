"""The inbox: changing a hot file through fragments that one merge folds in."""
