"""taskloom beside its peers. `comparison` has the method, and each `on_*` file the settings."""
