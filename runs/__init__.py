"""Start, resume and list runs."""
