"""The SQLite file that hooks read. All SQL is in this package."""
