"""What the readers of an open feed who are not its members see in place of names."""

import hmac
from typing import Any

from trailwise.sensing.accounts.access import Access

PERSON, SOURCE = "person ", "source "


class Pseudonyms:
    """They are stable within a feed, so that tracks stay apart, and differ between feeds."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._made: dict[str, str] = {}

    def of(self, kind: str, name: str) -> str:
        if (text := kind + name) not in self._made:
            code = hmac.digest(self._access.pseudonym_key.encode(), text.encode(errors="replace"), "sha256")
            self._made[text] = kind + code[:6].hex()
        return self._made[text]

    def is_shown(self, user: str | None) -> bool:
        """Whether the visitor may know that something is this user's."""
        visitor = self._access.visitor
        knows_own = visitor.reads_as_user or visitor.anonymous
        return self._access.sees_names or (knows_own and user == visitor.name)

    def rename(self, user: str | None, source: str) -> tuple[str | None, str]:
        if self.is_shown(user):
            return user, source
        return user and self.of(PERSON, user), source and self.of(SOURCE, source)

    def hide(self, result: dict[str, Any]) -> dict[str, Any]:
        """A query's result as the visitor may see it. Names sit at its top, and in its lists of records."""
        if self._access.sees_names:
            return result
        hidden = dict(result)
        for key, value in result.items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                hidden[key] = [self.hide(record) for record in value]
        if "source" in result:
            hidden["source"] = self.rename(result.get("user"), result["source"])[1]
        for key in result.keys() & {"user", "author"}:
            hidden[key] = self.rename(result[key], "")[0]
        return hidden
