"""Check a claim against passages by their wording alone."""
