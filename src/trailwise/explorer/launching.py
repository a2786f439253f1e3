"""`explore`: trails and hypotheses in, a page out."""

import sys
import threading
import webbrowser
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from html import escape
from os import PathLike
from typing import Any, Self

from trailwise.errors import InputError
from trailwise.explorer.api.app import explorer_app
from trailwise.explorer.opening import of_study, of_trails, with_pois
from trailwise.explorer.workspace import Workspace
from trailwise.inference.hypotheses import Hypotheses, Hypothesis
from trailwise.study.loading import Flags, load_study
from trailwise.study.studies import Study
from trailwise.tables import TableLike
from trailwise.trails import Trails
from trailwise.web import Site, require_pages, running


class Explorer:
    """An explorer that is being served, until `close` or the end of a `with` block."""

    def __init__(self, workspace: Workspace, base_map: str = "openfreemap", port: int = 0) -> None:
        site = Site(base_map=base_map)
        # A mistake in the input shows here, and the first picture is ready.
        workspace.view().prepare()
        self._workspace, self._serving = workspace, ExitStack()
        app = explorer_app(workspace, site)
        self.url: str = self._serving.enter_context(
            running(app, port=port, on_stop=app.state.jobs.cancel_all)
        )

    @property
    def hypotheses(self) -> dict[str, Hypothesis]:
        """As they are on the page now, for `tw.compare`."""
        return self._workspace.definitions.hypotheses

    def wait(self) -> None:
        """Serve until Ctrl-C."""
        with self, suppress(KeyboardInterrupt):
            while not threading.Event().wait(0.5):
                pass

    def close(self) -> None:
        self._serving.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"The explorer is at {self.url}"

    def _repr_html_(self) -> str:
        return f'The explorer is at <a href="{escape(self.url)}" target="_blank">{escape(self.url)}</a>'


def explore(
    trails: Trails | Mapping[str, Trails] | Study | str | PathLike[str],
    hypotheses: Hypotheses = None,
    *,
    pois: TableLike | None = None,
    point_id: str | None = None,
    picture: str | None = None,
    kappas: Any = None,
    elicitation: str | None = None,
    seed: int | None = None,
    base_map: str | None = None,
    port: int = 0,
    browser: bool = True,
    block: bool | None = None,
) -> Explorer:
    """Open a page where the trails are seen, and hypotheses are edited and judged.

    - `trails` may be a dict with the trails of several spaces, or a study or its path.
    - `pois` is a table of points of interest, with `lat`, `lon` and, for their size, `views`.
    - `point_id` is the column of the raw points' ids. `picture` is that of their links, or a link with
      columns in braces.
    - `kappas`, `elicitation` and `seed` are those of `compare`.
    - `base_map` is "openfreemap", "none" or the URL of a MapLibre style.
    - `block`: by default a script waits here for Ctrl-C, and a notebook or a prompt goes on.
    """
    require_pages("explorer")
    options = {"kappas": kappas, "elicitation": elicitation, "seed": seed}
    if isinstance(trails, Study | str | PathLike):
        if hypotheses is not None or any(value is not None for value in options.values()):
            raise InputError("A study file has its own hypotheses and [compare] keys. Put yours there.")
        study = trails if isinstance(trails, Study) else load_study(trails)
        workspace, section = of_study(study, Flags())
        base_map = base_map or section.base_map
    else:
        workspace = of_trails(trails, hypotheses, options)
    workspace = with_pois(workspace, {} if pois is None else {"Points of interest": pois})
    workspace.point_id, workspace.picture = point_id or workspace.point_id, picture or workspace.picture
    explorer = Explorer(workspace, base_map or "openfreemap", port)
    if browser:
        open_in_browser(explorer.url)
    is_interactive = hasattr(sys, "ps1") or sys.flags.interactive or "ipykernel" in sys.modules
    if block or (block is None and not is_interactive):
        print(f"{explorer}. Press Ctrl-C to stop it.", file=sys.stderr, flush=True)
        explorer.wait()
    return explorer


def open_in_browser(url: str) -> None:
    # Some browsers do not return until they are closed.
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
