"""Measurements of taskloom. `python -m benchmarks --help` lists the options."""
