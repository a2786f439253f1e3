"""Who may do what: users, tokens, feeds and their members, and what users save."""
