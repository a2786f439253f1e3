"""The explorer: a page where a hypothesis is seen, edited and judged.

`Workspace` holds what is explored, and each of its `View`s is one space under one filter. They are plain
Python. `api/` only parses requests and prints their answers.
"""

# Without the extra, this says what to install.
import trailwise.web  # noqa: F401
