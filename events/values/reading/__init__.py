"""From a stored value to what an annotation asks for. `conversion` is the way in."""
