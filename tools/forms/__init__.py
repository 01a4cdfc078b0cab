"""Fill in a page's forms, and send what the user has approved."""
