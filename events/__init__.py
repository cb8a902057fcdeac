"""The bottom layer: event types, plans, values, and the SQLite log that stores them."""
