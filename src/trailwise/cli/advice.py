"""Messages give their remedies in Python. Here they become flags, or a study file's keys."""

import re
import shlex
from collections.abc import Collection, Mapping

_TEXT = r"""(?:'[^']*'|"[^"]*")"""
_CALL = r"\w+\([^()]*\)"
_LIST = r"[\[(][^()\[\]]*[\])]"
# Calls and quoted text are matched too, so that neither a formula nor a value from the data is changed.
_KEYWORD = re.compile(
    rf"\b(\w+)=({_TEXT}|{_CALL}|{_LIST}|None|True|False|\d[\d_]*|)|\b{_CALL}|(?<!\w){_TEXT}"
)
_MODULE = re.compile(r"\btw\.geo\.(?=[A-Z])|(?<![\w./])(?:b|beliefs|tw)\.(?=\w+\()(?!read)")
_READ_CALL = re.compile(r"tw\.read\(path, ([^()]*)\)")
_READ = re.compile(r" (?:to|in) tw\.read\b")
_LATER = re.compile(r" If .*states=\.$")
_PART = re.compile(r"trails\.(?:sample|split)\(([\d_]*)\)")
_LAYOUT = re.compile(
    r"(?:tw\.)?(?:Trails\.)?\bfrom_(events|points|transitions|sequences|wide|paths|matrix)\b(?:\([^()]*\))?"
)
_IN_A_HYPOTHESIS = re.compile(r"\b[Hh]ypothesis ['\"]")


def reworded(message: str, flags: Mapping[str, str], keys: Collection[str] = ()) -> str:
    """The message as its reader has to type it: some keywords as those `flags`, and some as study `keys`.

    >>> reworded("Pass user='User ID', or time=None.", {"user": "--user"}, ["time"])
    "Pass --user 'User ID', or time = false."
    """
    # The further lines underline a formula.
    text, newline, pointer = message.partition("\n")
    text = _MODULE.sub("", text)
    if pointer or _IN_A_HYPOTHESIS.search(text):
        text = text.replace("tw.read", "read")
    elif (bare := _READ.sub("", _READ_CALL.sub(r"\1", text))) != text:
        where = ' In a study file, such keys go with the path: { path = "...", key = "..." }.'
        # What follows the sentence may be about other keys.
        rest = _LATER.search(text, text.rindex("tw.read"))
        later = rest[0] if rest else ""
        text = bare.removesuffix(later) + where * ("encoding" not in flags) + later
    if "states" in flags:
        text = text.replace("list the states with states=", "list the states in a file for states=")
    text = _PART.sub(lambda found: f"--sample {found[1].replace('_', '') or 'N'}", text)
    text = _LAYOUT.sub(r"--layout \1" if "layout" in flags else r"the key \1", text)

    def reword(found: re.Match[str]) -> str:
        key, value = found.groups()
        return _flag(flags[key], value) if key in flags else _key(key, value) if key in keys else found[0]

    return (text if pointer else _KEYWORD.sub(reword, text)) + newline + pointer


def _flag(flag: str, value: str) -> str:
    if value in ("None", "False"):
        return f"--no-{flag[2:]}"
    if value in ("", "True"):
        return flag
    if re.fullmatch(_CALL, value):
        return f'{flag} "{value}"'
    if value[0] in "[(":
        return f"{flag} {shlex.quote(','.join(text[1:-1] for text in re.findall(_TEXT, value)) or 'A,B')}"
    return f"{flag} {shlex.quote(value[1:-1]) if re.fullmatch(_TEXT, value) else value.replace('_', '')}"


def _key(key: str, value: str) -> str:
    if re.fullmatch(_CALL, value):
        value = f'"{value}"'
    elif value.startswith("("):
        value = f"[{value[1:-1]}]"
    words = {"None": "false", "False": "false", "True": "true"}
    return f"{key} = {words.get(value, value)}" if value else f"the key {key}"
