"""Who owns each uncommitted line of a shared working tree."""
