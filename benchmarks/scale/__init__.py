"""Whether costs stay flat as the work grows. Each case says its method, and gives its rows."""
