"""`python -m taskloom`."""
