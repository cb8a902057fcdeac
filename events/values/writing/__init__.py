"""From a user's value to the stored form. `encoding` is the way in."""
