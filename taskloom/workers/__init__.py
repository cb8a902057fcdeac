"""Where steps run: on threads, an event loop, processes or a cluster, behind one interface."""
