"""Walking a plan: the part that all four actors share."""
