"""Under which names a server is reached, and where its pages get their base map."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from trailwise.errors import InputError

OPENFREEMAP = "https://tiles.openfreemap.org/styles/positron"
_ADDRESS = re.compile(
    r"(?:(?P<scheme>https?)://)?(?P<name>[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?(?P<rest>[/?]\S*)?",
    re.IGNORECASE | re.ASCII,
)
_USUAL_PORTS = (None, "80", "443")


@dataclass(frozen=True)
class Site:
    """The settings that every server has.

    `public_names` are the names that people type to reach it, beside `localhost` and IP addresses.
    `base_map` is `"openfreemap"`, `"none"` or the URL of a MapLibre style. The pages may load from that URL's
    host alone, so a style whose tiles or fonts are elsewhere needs those hosts in `tile_hosts`.

    >>> Site(public_names=["https://Sense.example.org/"]).authorities
    frozenset({'sense.example.org'})
    """

    public_names: Sequence[str] = ()
    base_map: str = "openfreemap"
    tile_hosts: Sequence[str] = ()

    def __post_init__(self) -> None:
        _ = self.authorities, self.content_security_policy

    @property
    def authorities(self) -> frozenset[str]:
        """The public names as browsers write them in the Host header."""
        return frozenset(_authority(_parse("public name", name)) for name in self.public_names)

    @property
    def style_url(self) -> str | None:
        choice = self.base_map.strip()
        if choice.lower() in ("openfreemap", "none"):
            return OPENFREEMAP if choice.lower() == "openfreemap" else None
        if not (found := _ADDRESS.fullmatch(choice)) or not found["scheme"]:
            raise InputError(
                f"The base map is {self.base_map!r:.80}, but must be 'openfreemap', 'none' "
                f"or the URL of a MapLibre style, such as {OPENFREEMAP}."
            )
        return choice

    @property
    def content_security_policy(self) -> str:
        sources = [self.style_url, *self.tile_hosts] if self.style_url else []
        maps = "".join(f" {_origin(_parse('tile host', source))}" for source in sources)
        return (
            f"default-src 'self'; connect-src 'self'{maps}; img-src 'self' data: blob:{maps}; "
            "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
        )


def _parse(what: str, address: str) -> re.Match[str]:
    if found := _ADDRESS.fullmatch(address.strip()):
        return found
    raise InputError(f"The {what} is {address!r:.80}, but must be a host name, such as sense.example.org.")


def _authority(address: re.Match[str]) -> str:
    port = "" if address["port"] in _USUAL_PORTS else f":{address['port']}"
    return address["name"].lower() + port


def _origin(address: re.Match[str]) -> str:
    return f"{(address['scheme'] or 'https').lower()}://{_authority(address)}"
