"""Dropping old runs and rounds from the events and the views alike, a slice at a time."""
