"""From the nodes that users write to checked plans, and the code that those plans name."""
