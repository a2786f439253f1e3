"""Saved dashboards, and their widgets alone."""

from fastapi import APIRouter

from trailwise.sensing.accounts import dashboards
from trailwise.sensing.accounts.dashboards import Dashboard, Layout, Widget
from trailwise.sensing.api.callers import Caller
from trailwise.sensing.api.pacing import ACCOUNT_TURN
from trailwise.sensing.api.quota import ACCOUNT_CHARGE
from trailwise.sensing.api.service import Db

routes = APIRouter(prefix="/dashboards", tags=["dashboards"], dependencies=[ACCOUNT_TURN])


@routes.get("")
def list_dashboards(db: Db, visitor: Caller) -> dict[str, list[Dashboard]]:
    """The caller's own and the shared ones, each with the widgets whose feed the caller may read."""
    return {"dashboards": dashboards.list_dashboards(db, visitor)}


@routes.post("", status_code=201, dependencies=[ACCOUNT_CHARGE])
def make_dashboard(db: Db, visitor: Caller, form: Layout) -> Dashboard:
    return dashboards.save_dashboard(db, visitor, form)


@routes.get("/{id}")
def get_dashboard(db: Db, visitor: Caller, id: str) -> Dashboard:
    return dashboards.get_dashboard(db, visitor, id)


@routes.put("/{id}", dependencies=[ACCOUNT_CHARGE])
def replace_dashboard(db: Db, visitor: Caller, id: str, form: Layout) -> Dashboard:
    return dashboards.save_dashboard(db, visitor, form, replaces=id)


@routes.delete("/{id}", status_code=204)
def delete_dashboard(db: Db, visitor: Caller, id: str) -> None:
    dashboards.delete_dashboard(db, visitor, id)


@routes.get("/{id}/widgets/{widget}")
def get_widget(db: Db, visitor: Caller, id: str, widget: str) -> Widget:
    return dashboards.get_dashboard(db, visitor, id).widget(widget)
