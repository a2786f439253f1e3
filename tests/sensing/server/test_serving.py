"""The commands that serve, as processes of their own."""

import signal
from functools import partial

from sensing_servers import Caller, Command, connect, serving
from waiting import PATIENCE

from trailwise.sensing.demo import filling


def test_the_demo_is_a_whole_campaign_that_goes_on_while_it_is_served(run, monkeypatch, tmp_path):
    monkeypatch.setattr(filling, "fill", partial(filling.fill, volunteers=3, days=2))
    run("demo --data shown --no-serve")
    arguments = ("demo", "--data", tmp_path / "shown", "--port", 0, "--base-map", "none")
    with Command(tmp_path / "log", *arguments) as demo, connect(demo.url) as client:
        researcher, stranger = Caller(client, f"tw_{demo.said('tw_')}"), Caller(client)
        assert [feed["name"] for feed in stranger.get("/feeds")["feeds"]] == ["air", "noise"]
        channels = {each["name"] for each in stranger.get("/feeds/noise/channels")["channels"]}
        assert {"noise", "noise.guess", "perception.feeling", "answers.bothered"} <= channels
        assert stranger.get("/feeds/noise/tags")["tags"]
        assert researcher.get("/feeds/tracks/statistics")["users"] == 3
        for feed in ("noise", "air", "tracks"):
            assert researcher.get(f"/feeds/{feed}/failures") == {"failures": []}
        for widget in stranger.get("/dashboards")["dashboards"][0]["widgets"]:
            chosen = {"channel": widget["channel"], "source": widget["source"] or ""}
            assert stranger.get(f"/feeds/{widget['feed']}/series", **chosen)["series"]
        with stranger.stream("noise") as (_, events):
            assert next(events)["points"]
            demo.process.send_signal(signal.SIGTERM)
            assert "end" not in [event["event"] for event in events]
        demo.process.wait(PATIENCE)
    assert "Traceback" not in demo.log.read_text()


def test_behind_a_proxy_its_name_its_scheme_and_its_clients_address_count(sqlite_location, tmp_path):
    flags = ("--public-name", "sense.example.org", "--sign-up", "--workers", 0, "--processes", 2)
    with serving(tmp_path / "log", sqlite_location, *flags) as server, connect(server.url) as client:

        def post(path, address, password):
            # A client may send its own X-Forwarded-For. The proxy adds the true address at the end.
            forwarded = {
                "X-Forwarded-For": f"198.51.100.{len(password)}, {address}",
                "X-Forwarded-Proto": "https",
            }
            headers = {"Host": "sense.example.org", "Origin": "https://sense.example.org", **forwarded}
            return Caller(client).ask("POST", path, {"name": "walker", "password": password}, headers)

        assert "Secure" in post("/users", "192.0.2.1", "the right words").headers["set-cookie"]
        assert [post("/login", "192.0.2.2", "x" * at).status_code for at in range(11)] == [401] * 10 + [429]
        assert post("/login", "192.0.2.3", "the right words").status_code == 200
        assert client.get("/healthz", headers={"Host": "other.example.org"}).status_code == 400
