"""The explorer's routes. Each parses, calls the workspace, and prints."""
