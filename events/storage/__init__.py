"""The SQLite file that holds the events."""
