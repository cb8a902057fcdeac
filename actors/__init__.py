"""The four actors, the messages that they exchange, and the system that hosts them."""
