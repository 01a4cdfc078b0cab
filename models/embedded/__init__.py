"""Models that WebThinker fetches and serves itself."""
