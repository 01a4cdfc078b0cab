"""The protocols, the server client and the embedded engine."""
