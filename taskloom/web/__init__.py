"""The dashboard: pages drawn on the server from the views, and commands sent through a Client."""

from taskloom.web.server import serve

__all__ = ["serve"]
