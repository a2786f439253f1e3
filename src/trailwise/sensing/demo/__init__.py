"""A generated campaign, to try the platform with."""
