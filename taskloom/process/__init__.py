"""How processes share a log: one owns it, and the others send it commands."""
