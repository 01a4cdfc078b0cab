"""Search engines, fetching, reading and passage memory. Nothing here knows LangGraph."""
