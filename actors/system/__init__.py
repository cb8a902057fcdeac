"""What hosts the actors: it loads them, delivers their messages, and commits their events."""
