"""`read_feed` from a running server."""

import pydoc
from functools import partial

import pytest
from sensing_servers import app_for, packets

import trailwise as tw
from trailwise import beliefs as b
from trailwise.errors import InputError, ServiceError
from trailwise.sensing import read_feed
from trailwise.web import running


def test_a_feed_is_read_from_a_running_server_with_a_tokens_rights(platform, owner, location):
    owner.send("city", packets(30))
    platform.settle()
    with running(app_for(platform.db)) as url:
        fetch = partial(read_feed, "city", server=f"{url}/")
        assert fetch(token=owner.token).equals(read_feed("city", data=location.folder, database=location.url))
        assert len(fetch(token=owner.token, box=(9, 49, 10, 49.78045), user="owner")) == 5
        for token, words in [(None, "closed to you"), ("wrong\nü", "unknown or revoked")]:
            with pytest.raises(InputError, match=words):
                fetch(token=token)
    with pytest.raises(ServiceError, match="cannot be reached"):
        fetch(token=owner.token)
    with pytest.raises(InputError, match="must be an address"):
        read_feed("city", server="file:///feeds")


def test_a_server_names_a_slip_in_a_filter_but_no_source_to_strangers(here, platform, owner):
    here("feed add park --owner owner --read open")
    owner.send("park", packets(2))
    here("rebuild")
    with running(app_for(platform.db)) as url:
        for keyword in ("channel", "tag", "source"):
            with pytest.raises(InputError, match=f"has no {keyword} 'slip'"):
                read_feed("park", server=url, token=owner.token, **{keyword: "slip"})
        assert read_feed("park", server=url, source="slip").is_empty()


def test_real_recordings_go_in_show_on_the_map_and_come_out_as_a_ranking(here, platform, owner, shared):
    assert "from 91 files" in here("import city --user owner", shared / "data/noise/lyon").err
    with running(app_for(platform.db)) as url:
        points = read_feed("city", server=url, token=owner.narrowed("read").token, channel="noise")
    placed = points.drop_nulls("lat")
    assert (len(points) - len(placed), points["source"].n_unique()) == (132, 44)
    cells = owner.get("/feeds/city/cells", channel="noise", level=16)["cells"]
    assert sum(cell["count"] for cell in cells) == len(placed) > 48_000

    trails = tw.Trails.from_points(points, tw.geo.Grid("50m"), trail="session")
    ranking = tw.compare(trails, {"near": b.near(sigma="50m"), "far": b.near(sigma="1km")}).ranking
    assert ranking["hypothesis"].to_list() == ["near", "far", "uniform"]


def test_help_works_without_the_extra(monkeypatch):
    monkeypatch.setattr(tw.sensing, "find_spec", lambda name: None)
    assert "sensing platform" in pydoc.render_doc(tw.sensing)
