"""What is written: the tables that events are folded into."""
