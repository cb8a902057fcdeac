"""What tasks are written with. Each kind of node says how it becomes a part of a plan."""
