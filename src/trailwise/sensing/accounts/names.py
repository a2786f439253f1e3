"""The names of users and feeds. They go into paths and headers, and letter case does not count."""

import re

from trailwise.errors import InputError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")


def checked(name: str, of: str) -> str:
    if not _NAME.fullmatch(name := name.strip()):
        raise InputError(
            f"The {of}'s name is {name!r:.80}, but must be up to 64 letters (a to z), digits, '-', '_' "
            "or '.', and start with a letter or a digit."
        )
    return name


def folded(name: str) -> str:
    """What to look a name up by. It is empty, and so finds nothing, for a text that cannot be a name.

    >>> folded(" Noise-2024"), folded("no\\0name")
    ('noise-2024', '')
    """
    return name.strip().lower() if _NAME.fullmatch(name.strip()) else ""


def listed(text: str) -> list[str]:
    """Names between commas. WeeWX sends several as a printed Python list.

    >>> listed("roof, garden"), listed("[u'roof', u'garden']")
    (['roof', 'garden'], ['roof', 'garden'])
    """
    names = (re.sub(r"""^u?['"]|['"]$""", "", name.strip("[] ")) for name in text.split(","))
    return [name for name in names if name]
