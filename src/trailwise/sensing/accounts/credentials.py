"""Passwords and tokens. Only their hashes are stored."""

import hashlib
import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from trailwise.errors import InputError

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 1000
_HASHER = PasswordHasher()
# Each hash takes 64 MB, so a crowd at the door has to queue.
_HASHING = threading.BoundedSemaphore(2)


def new_secret() -> str:
    """256 random bits. The prefix lets a scanner for leaked secrets know them."""
    return f"tw_{secrets.token_hex(32)}"


def digest(secret: str) -> str:
    """A token is too long to guess, so a quick hash hides it as well as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(
            f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters. A few words will do."
        )
    with _HASHING:
        return _HASHER.hash(_typed(password))


def password_matches(password: str, stored: str | None) -> bool:
    """Without a stored hash it takes as long, so that the time does not tell who has an account."""
    against = stored or _decoy()
    try:
        with _HASHING:
            return _HASHER.verify(against, _typed(password))
    except VerificationError:
        return False


def _typed(password: str) -> bytes:
    """Keyboards differ in whether é is one character or two."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")


@cache
def _decoy() -> str:
    return hash_password(new_secret())
