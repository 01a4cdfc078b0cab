"""The graph's nodes, one file each, with their prompts."""
