"""Named sets of documents that WebThinker keeps in its home."""
