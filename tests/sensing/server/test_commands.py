import gzip
import json
import re
import socket
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl
import typer
from sensing_servers import GPX, Caller, app_for, in_process, packets

from trailwise.cli.sensing import sensing
from trailwise.sensing import read_feed
from trailwise.sensing.database import open_database


def is_private(path):
    return not stat.S_IMODE(Path(path).stat().st_mode) & 0o077


def test_user_add_prints_the_token_alone_and_makes_a_private_folder(run):
    Path("made-before").mkdir(mode=0o755)
    for folder in ("new/campaign", "made-before"):
        assert re.fullmatch(r"\S{40,}\n", run(f"user add first --data {folder}").out)
        assert is_private(folder)
        assert is_private(f"{folder}/sensing.sqlite")


def test_a_folder_remembers_its_database(run, postgres, monkeypatch):
    url = postgres.new_database()
    run("user add first --data campaign --database", url)
    run("user add second --data campaign")
    assert is_private("campaign/database.url")
    assert not Path("campaign/sensing.sqlite").exists()
    run("feed add city --owner second --data campaign")
    assert read_feed("city", data="campaign").is_empty()
    monkeypatch.setenv("TRAILWISE_DATABASE", url)
    assert run("user list").out.split()[::2] == ["first", "second"]


def test_an_operator_manages_users_and_feeds(here, platform):
    boss, walker = (
        Caller(platform.client, here(f"user add {name}").out.strip()) for name in ("boss", "walker")
    )
    here("feed add city --owner boss --read open")
    here("feed member city walker --role writer")
    assert here("feed list").out == "city\tread=open\twrite=closed\tboss=owner walker=writer\n"
    phone = Caller(platform.client, here("user token walker").out.strip())
    assert phone.get("/me")["scope"] == "send"
    phone.send("city", packets(3))
    assert json.loads(here("status").out)["waiting"] == 1
    here("rebuild")
    assert len(boss.points("city")) == 3

    here("feed member city walker --role none")
    assert phone.offer("city", packets(1)).status_code == 403
    anew = Caller(platform.client, here("user reset walker").out.strip())
    assert [each.status("GET", "/me") for each in (walker, phone, anew)] == [401, 401, 200]
    assert "--yes" in here("user erase walker", status=2).err
    assert len(boss.points("city")) == 3
    here("user erase walker --yes")
    assert (boss.points("city"), here("user list").out.split()[::2]) == ([], ["boss"])


def test_files_go_in_and_out_and_a_backup_brings_all_back(run, here, owner):
    Path("walks").mkdir()
    for name, text in {"good.gpx": GPX, "cut.GPX": GPX[:-20], "notes.txt": "not a track"}.items():
        Path("walks", name).write_text(text)
    for _ in range(2):
        said = here("import city walks --user owner", status=2).err
        assert "cut.GPX was not imported" in said
        assert "Read 1 point from 1 file" in said
    Path("meta.properties").write_text("uuid=phone")
    assert "holds no point" in here("import city meta.properties --user owner", status=2).err
    owner.send("city", packets(4))
    for name in ("city.csv", "city.GeoJSON", "city.parquet"):
        here("export city", name)
        assert is_private(name)
    assert len(pl.read_csv("city.csv")) == len(json.loads(Path("city.GeoJSON").read_text())["features"]) == 5

    here("backup saved.sqlite")
    assert is_private("saved.sqlite")
    assert "has data already" in here("restore saved.sqlite", status=2).err
    run("restore saved.sqlite --data restored")
    assert is_private("restored")
    assert read_feed("city", data="restored")["id"].equals(pl.read_parquet("city.parquet")["id"])
    with open_database("restored") as db, in_process(db) as restored:
        assert owner.via(restored.client).points("city") == owner.points("city")


def test_a_zip_of_gpx_files_is_imported_like_its_folder(here, owner):
    members = {
        "activities/1.gpx": GPX,
        "activities/2.GPX.gz": gzip.compress(GPX.replace("22:13", "23:13").encode()),
        "activities/3.fit.gz": gzip.compress(b"\x0e\x10 .FIT"),
        "activities/4.gpx": GPX.replace("22:13", "21:13"),
        "__MACOSX/activities/._1.gpx": "not a track",
        "messages.csv": "private",
    }
    with zipfile.ZipFile("export.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    Path("export.zip").write_bytes(Path("export.zip").read_bytes().replace(b"21:13", b"20:13"))
    Path("1.gpx").write_text(GPX)
    said = here("import city export.zip 1.gpx --user owner", status=2).err
    assert "3.fit.gz was not imported" in said
    assert "4.gpx cannot be read" in said
    assert "2 files could not be imported" in said
    assert len(owner.points("city")) == len(owner.get("/feeds/city/submissions")["submissions"]) == 2


def test_a_mistake_is_one_message(run):
    run("user add first --data campaign")
    run("feed add city --owner first --data campaign")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        for line, words in [
            ("serve", "--data"),
            ("status --data campain", "no sensing.sqlite in campain"),
            ("status --data campaign/sensing.sqlite", "is a file"),
            ("status --database mysql://x", "postgresql://"),
            (f"user add second --data campaign --database postgresql://127.0.0.1:{port}/x", "names another"),
            ("user add FIRST --data campaign", "is taken"),
            ("user add 'a b' --data campaign", "must be up to 64"),
            ("user token second --data campaign", "no user 'second'"),
            ("export town town.csv --data campaign", "no feed 'town'"),
            ("export city city.xlsx --data campaign", "must end in"),
            ("import city nothing.gpx --user first --data campaign", "no file or folder"),
            ("import city campaign --user first --data campaign", "holds no .gpx"),
            ("demo --data campaign", "holds other files"),
            ("serve --data campaign --proxy everyone", "--proxy"),
            ("serve --data campaign --base-map paper", "base map"),
            (f"serve --data campaign --workers 0 --port {port}", "is in use"),
        ]:
            outcome = run(line, status=2)
            assert words in outcome.err
            assert not outcome.out
    assert not Path("campain").exists()


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "trailwise", "sensing", "serve", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--database" in shown.stdout
    assert not re.search(r"\| +(sqlalchemy|fastapi|numpy|polars)$", shown.stderr, re.MULTILINE)


def test_every_command_flag_and_route_is_in_the_manual(root, sqlite_location):
    def leaves(command, name):
        inner = getattr(command, "commands", {})
        return [each for word in inner for each in leaves(inner[word], f"{name} {word}")] or [
            (name.strip(), command)
        ]

    page = (root / "docs/sensing.md").read_text(encoding="utf-8")
    reference = page.partition("\n## Commands\n")[2].partition("\n## ")[0]
    commands = leaves(typer.main.get_command(sensing), "")
    assert [name for name, _ in commands if f"| `{name}" not in reference] == []
    flags = {
        flag
        for _, each in commands
        for option in each.params
        for flag in (*option.opts, *option.secondary_opts)
    }
    assert set(re.findall(r"(?<!-)--[a-z][a-z-]+", reference)) == {
        flag for flag in flags if flag.startswith("-")
    }
    with sqlite_location.open() as db:
        paths = [
            path.removeprefix("/api/v1").removeprefix("/feeds/{name}")
            for path in app_for(db).openapi()["paths"]
        ]
    assert [path for path in paths if path and not re.search(rf"{re.escape(path)}[`?]", page)] == []


def test_the_operator_is_told_why_the_database_fails(run, sqlite_location):
    with sqlite_location.open() as db, db.write() as connection:
        connection.exec_driver_sql("DROP TABLE members")
    run("user add ada", *sqlite_location.arguments)
    refused = run("feed add city --owner ada", *sqlite_location.arguments, status=2)
    assert "no such table: members" in " ".join(refused.err.split())


def test_a_token_is_listed_under_its_label(here, owner):
    here("user token owner --label 'roof station'")
    assert "roof station" in [token["label"] for token in owner.get("/tokens")["tokens"]]
