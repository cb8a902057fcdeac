"""Reading the events again: as a feed, and as the views stood at any of them."""
