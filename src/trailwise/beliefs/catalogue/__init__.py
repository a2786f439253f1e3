"""The building blocks: one file for each belief, under its name. `near.py` is a short one to copy."""
