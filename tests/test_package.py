import inspect
import sys

import pytest

import trailwise as tw


def test_help_does_not_fetch_what_needs_a_missing_extra(monkeypatch):
    assert "explore" in dict(inspect.getmembers(tw))
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "explore" not in dir(tw)
    assert "compare" in dir(tw)


def test_an_unknown_name_points_on():
    with pytest.raises(AttributeError, match=r"Did you mean 'subgroups'"):
        _ = tw.subgroup
    with pytest.raises(AttributeError, match=r"trailwise\.beliefs"):
        _ = tw.uniform
