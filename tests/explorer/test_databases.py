"""Studies that read a database, whose password must never show."""

import json
import os

import databases
import polars as pl
import pytest
import sqlalchemy

import trailwise as tw
from trailwise.errors import InputError
from trailwise.tables.databases import without_passwords

PASSWORD = "hunter2"
VISITS = [
    ("007", "a", "2024-01-01 10:00", 1.5),
    ("007", "b", "2024-01-01 11:00", None),
    ("7", "b", "2024-01-02 10:00", 2),
]
VISITS += [("7", "c%", "2024-01-02 11:00", 3), ("7", "a", "2024-01-02 12:00", 4)]


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    def filled(url):
        engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
        with engine.begin() as connection:
            connection.exec_driver_sql(
                "CREATE TABLE visits (who TEXT, place TEXT, at TIMESTAMP, fare NUMERIC)"
            )
            rows = [dict(zip("wpaf", row, strict=True)) for row in VISITS]
            connection.execute(sqlalchemy.text("INSERT INTO visits VALUES (:w, :p, :a, :f)"), rows)
        engine.dispose()
        return url

    if request.param == "sqlite":
        yield filled(f"sqlite:///{tmp_path}/visits.db")
        return
    if not databases.programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL")
    with databases.Postgres() as server:
        yield filled(server.new_database(migrated=False).replace("trailwise@", f"trailwise:{PASSWORD}@"))


def test_a_study_from_a_database(serve, url, tmp_path):
    found = tw.read(
        url, query="SELECT who, fare FROM visits WHERE place LIKE '%' AND who <> ':x' ORDER BY at"
    )
    assert found.with_columns(pl.col("fare").cast(pl.Float64)).rows() == [(row[0], row[3]) for row in VISITS]
    assert tw.read(url, query="SELECT who FROM visits WHERE 1 = 0").columns == ["who"]

    told = url.replace(f"{tmp_path}/", "")
    (study := tmp_path / "study.toml").write_text(f"""
[trails]
events = {{ path = "{told}", query = "SELECT * FROM visits" }}
user = "who"
state = "place"
time = "at"
[hypotheses]
linked = '''links(read("{told}", query="SELECT 'a' AS source, 'b' AS target"))'''
broken = '''links(read("{told}", query="SELECT * FROM nowhere"))'''
""")
    client = serve(study)
    pairs = [
        (each["source"]["id"], each["target"]["id"]) for each in client.json("transitions")["transitions"]
    ]
    assert pairs == [("a", "b"), ("b", "c%"), ("c%", "a")]
    ranking = client.result("comparisons")
    assert "nowhere" in ranking["misfits"][0]["problem"]
    shown = [client.get(f"/api/{path}").text for path in ("study", "hypotheses", "study.toml", "points")]
    loaded = tw.load_study(study)
    shown += [
        json.dumps(ranking),
        repr(loaded.trails),
        repr(loaded.hypotheses),
        client.get("/api/states?filter=fare>99").text,
    ]
    assert PASSWORD not in "".join(shown)

    with pytest.raises(InputError, match="cannot be read"):
        tw.read(url, query="DELETE FROM visits")
    assert len(tw.read(url, query="SELECT * FROM visits")) == len(VISITS)


@pytest.mark.parametrize(
    ("url", "query", "message"),
    [
        ("sqlite:///absent.db", "SELECT 1", "There is no database absent.db"),
        (f"postgresql://me:{PASSWORD}@db.invalid/x", None, "add query="),
        (f"postgresql://me:a@{PASSWORD}@db.invalid/x", "SELECT 1", "%40"),
        (f"nothing://me:{PASSWORD}@db.invalid/x", "SELECT 1", "no database's URL"),
        (f"mysql://me:{PASSWORD}@db.invalid/x", "SELECT 1", "needs the driver"),
        ("visits.csv", "SELECT 1", "goes with a database's URL"),
    ],
)
def test_a_wrong_url_is_told_without_its_password(url, query, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message) as fault:
        tw.read(url, query=query)
    assert PASSWORD not in str(fault.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "due"),
    [
        (
            '{ path = "pg://me:p/w:d@db/x", query = "SELECT \'a@b\'" }',
            '{ path = "pg://me@db/x", query = "SELECT \'a@b\'" }',
        ),
        ("pg://db/x?password=abc&ssl=1", "pg://db/x?password=&ssl=1"),
        ('{ endpoint = "http://localhost:80/q", contact = "me@example.org" }', None),
        ('picture = "https://example.org:8443/{user}@x"', None),
    ],
)
def test_only_passwords_are_taken_out(text, due):
    assert without_passwords(text) == (due or text)
