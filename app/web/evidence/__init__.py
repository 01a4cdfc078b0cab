"""Open what a citation rests on: the text that was read, and the original file beside it."""
