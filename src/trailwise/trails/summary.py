"""How large some trails are, and what was left out of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

from trailwise.wording import counted

_PHRASES = {
    "no user": ("row", "without a user"),
    "no trail": ("row", "without a trail"),
    "no path": ("row", "without a path"),
    "no time": ("row", "without a time"),
    "empty state": ("row", "with an empty state"),
    "unknown state": ("row", "with an unknown state"),
    "no coordinates": ("row", "without coordinates"),
    "no phase": ("row", "in no phase"),
    "outside": ("row", "outside the space"),
    "inaccurate": ("row", "without an accuracy within max_accuracy"),
    "spike": ("row", "far off an otherwise sound track"),
    "on the way": ("row", "on the way between stops"),
    "jump": ("transition", "longer than max_jump"),
    "speed": ("transition", "faster than max_speed"),
    "gap": ("transition", "across a gap longer than max_gap"),
    "tie": ("transition", "between equal times"),
    "self-transition": ("self-transition", ""),
    "back click": ("back click", ""),
    "cut off": ("trail end", "too close to the log's end to be a drop-out"),
    "sample": ("transition", "not in the sample"),
    "split": ("transition", "in the other half of a split"),
}


@dataclass(frozen=True)
class Summary:
    """The size of a `Trails`. Users and trails count if they have a transition."""

    states: int
    transitions: int
    cells: int
    """Distinct pairs of source and target."""
    users: int | None
    trails: int | None
    self_transitions: int
    """How many of the transitions stay put."""
    left_out: Mapping[str, int]
    """For each reason, how many events or transitions it cost."""
    tied_moves: float | None = None
    """The share of the input's moves between states that have equal times. None without times."""

    def rows(self) -> list[tuple[str, str]]:
        """A label and a text for each fact."""
        rows = [("Transitions", f"{self.transitions:,}"), ("States", f"{self.states:,}")]
        rows.append(("Distinct pairs", f"{self.cells:,}"))
        rows += [
            (label, f"{n:,}")
            for label, n in (("Users", self.users), ("Trails", self.trails))
            if n is not None
        ]
        if "self-transition" not in self.left_out or self.self_transitions:
            share = _percent(self.self_transitions / self.transitions)
            rows.append(("Self-transitions", f"{self.self_transitions:,} ({share})"))
        if self.tied_moves is not None:
            rows.append(("Ties", f"{_percent(self.tied_moves)} of the moves have equal times"))
        if self.left_out:
            rows.append(("Left out", "; ".join(reasons(self.left_out, of_events=self.trails is not None))))
        return rows

    def __str__(self) -> str:
        width = max(len(label) for label, _ in self.rows()) + 2
        lines = [(label, text.replace("; ", "\n" + " " * width)) for label, text in self.rows()]
        return "\n".join(f"{label:<{width}}{text}" for label, text in lines)

    def _repr_html_(self) -> str:
        left = 'style="text-align: left"'
        rows = (
            f"<tr><th {left}>{label}</th><td {left}>{escape(text)}</td></tr>" for label, text in self.rows()
        )
        return f"<table>{''.join(rows)}</table>"


def reasons(left_out: Mapping[str, int], *, of_events: bool) -> list[str]:
    """A phrase for each reason, such as `3 rows without a user`."""
    phrases = []
    for reason, number in left_out.items():
        other = f"with {reason}" if reason.startswith("no ") else f"by the {reason}"
        noun, why = _PHRASES.get(reason, ("transition", other))
        # In a table of transitions, one row can count many.
        noun = "transition" if noun == "row" and not of_events else noun
        phrases.append(f"{counted(number, noun)} {why}".rstrip())
    return phrases


def _percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"
