"""Typed formulas, their ranking, cancelling them, and the study file that comes of it."""

import sqlite3
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import explored_studies
import httpx
import numpy as np
import pytest
from commands import run_command

import trailwise as tw
from trailwise import beliefs as b
from trailwise.engines.threads import even_blocks, run_blocks
from trailwise.explorer import memory
from trailwise.explorer.jobs import MOST_RUNNING, Jobs
from trailwise.web import Refusal

COLUMNS = ("hypothesis", "log_evidence", "log_bayes_factor", "best_kappa", "verdict")


def rows(ranking):
    return [[row[name] for name in COLUMNS] for row in ranking if row.get("role") != "reference"]


@pytest.fixture
def reproduces(tmp_path, monkeypatch):
    """Checks that the download, run from another folder, gives the page's ranking. Returns its text."""

    def check(client, **scope):
        text = client.get("/api/study.toml", params=scope).text
        on_the_page = client.result("comparisons", **scope)["ranking"]
        (downloads := tmp_path / "downloads").mkdir(exist_ok=True)
        (downloads / "study.toml").write_text(text, encoding="utf-8")
        with monkeypatch.context() as patch:
            patch.chdir(downloads)
            printed = run_command("compare", "study.toml", "--format", "json").tables
        assert rows(printed["ranking"]) == rows(on_the_page)
        return text

    return check


def test_the_download_keeps_comments_and_gives_the_pages_ranking(serve, town, reproduces):
    client = serve(town)
    client.result("hypotheses", name="nearby", formula="near(sigma=between('100m', '2km'))")
    client.result(
        "hypotheses", name='a "mix"', formula="mixed(group(popular, when='age > 40'),\n group(nearby))"
    )
    assert client.delete("/api/hypotheses", params={"name": "same category"}).status_code == 204
    text = reproduces(client, filter="country <> 'DE' OR step = 1")
    comments = [line[line.index("#") :] for line in town.read_text().splitlines() if "#" in line]
    assert [each for each in comments if each not in text] == ["# or from one museum to the next,"]
    assert list(tomllib.loads(text)["hypotheses"]) == ["nearby", "popular", "popular nearby", 'a "mix"']


def test_a_hypothesis_that_comes_back_later_is_written_later(serve, town, reproduces):
    client = serve(town)
    client.delete("/api/hypotheses", params={"name": "same category"})
    client.result("hypotheses", name="far", formula="near(sigma='2km')")
    client.result("hypotheses", name="same category", formula="same('category') * far")
    reproduces(client)


def test_the_download_of_a_table_and_flags(command, town, reproduces, monkeypatch):
    monkeypatch.chdir(town.parent)
    client = command(
        "visits.csv --state poi --states pois.csv --max-gap 8h --separator , --seed 3 "
        "-H \"sights=attraction('pois.csv', weight='views')\""
    )
    client.result("hypotheses", name="close", formula="sights * near()")
    reproduces(client, filter="hour < 12")


def test_the_download_of_a_database(command, town, reproduces, monkeypatch):
    monkeypatch.chdir(town.parent)
    with closing(sqlite3.connect("visits.db")) as database, database:
        database.execute("CREATE TABLE visits (user_id, event, timestamp)")
        database.executemany("INSERT INTO visits VALUES (?, ?, ?)", tw.read("visits.csv").cast(str).rows())
    client = command("sqlite:///visits.db --query 'SELECT * FROM visits' --states pois.csv -H 'near()'")
    assert client.json("study")["title"] == "visits.db"
    assert "SELECT * FROM visits" in reproduces(client)


def test_the_download_of_another_space(serve, tmp_path, town, reproduces):
    text = reproduces(
        serve(explored_studies.photos(tmp_path, 40)), space="Grid('500m')", filter="camera = 'phone'"
    )
    assert "space = \"Grid('500m')\"  # about a block" in text

    more = '\n[compare]\nby = "country"\nkappas = [1, 10]\n[explore]\ncoarsen = ["category"]\n'
    town.write_text(town.read_text() + more)
    client = serve(town)
    misfits = client.result("comparisons", space="by category")["misfits"]
    assert {"nearby", "popular"} <= {each["name"] for each in misfits}
    client.result("hypotheses", name="even", formula="2 * uniform()", space="by category")
    assert "# Left out, as it does not fit these trails: nearby" in reproduces(client, space="by category")


def test_hypotheses_from_python(serve, town):
    trails = tw.load_study(town).trails
    own = {
        "own": b.function(lambda _, target: target["views"].to_numpy()),
        "near": b.near(),
        "seen": b.observed(),
    }
    client = serve(trails, own, elicitation="scaled")
    found = client.result("hypotheses", name="both", formula="own * near")["ranking"]
    due = tw.compare(trails, own | {"both": own["own"] * own["near"]}, elicitation="scaled")
    assert rows(found) == rows(due.ranking.to_dicts())
    assert found[-1]["hypothesis"] == "seen"
    assert list(tomllib.loads(client.get("/api/study.toml").text)["hypotheses"]) == ["near", "seen"]
    assert "visits.csv" in client.get("/api/study.toml").text
    tied = tw.between(0.5, 2)
    client = serve(trails, {"tied": b.near() ** tied * b.target("views") ** tied})
    assert "needs what was made in Python: tied" in client.get("/api/study.toml?judged=false").text


@pytest.mark.parametrize(
    ("name", "formula", "message"),
    [
        ("new", "target('veiws')", "Did you mean 'views'?"),
        ("new", "near(", "cannot be read"),
        ("new", "target('lat - 1000')", "from 0 up"),
        ("nearby", "popular", "only the hypotheses above it"),
        ("nearby", "split(near(), by='age')", "'popular nearby' uses 'nearby'"),
        ("uniform", "near()", "baseline"),
        (" ", "near()", "a name"),
    ],
)
def test_a_mistake_changes_nothing(serve, town, name, formula, message):
    client = serve(town)
    before = client.json("hypotheses")
    assert message in client.job("hypotheses", name=name, formula=formula)["error"]
    assert "is used by 'popular nearby'" in client.delete("/api/hypotheses?name=nearby").text
    assert client.json("hypotheses") == before


def test_a_name_may_hold_what_keyboards_type(serve, town):
    name = "近い\u3000👩\u200d🚒"
    ranking = serve(town).result("hypotheses", name=name, formula="near()")["ranking"]
    assert name in [row["hypothesis"] for row in ranking]


def test_an_edit_judges_only_what_it_changes(serve, town):
    calls = []
    counted = b.function(lambda _, target: calls.append(1) or np.ones(len(target)))
    client = serve(tw.load_study(town).trails, {"counted": counted})
    client.result("comparisons")
    assert calls
    calls.clear()
    client.result("hypotheses", name="other", formula="near()")
    assert not calls


@pytest.mark.parametrize(
    "formula", ["decay(power=1.5)", "decay(power=between(1, 3)) * target('lat') ** between(0, 2)"]
)
def test_a_slow_formula_blocks_no_click_and_ends_when_cancelled(serve, formula):
    rng, n = np.random.default_rng(0), 300_000
    states = {"id": np.arange(n), "lat": rng.uniform(50, 51, n), "lon": rng.uniform(10, 11, n)}
    moves = {"source": np.arange(n), "target": rng.permutation(n)}
    client = serve(tw.Trails.from_transitions(moves, states=states))
    number = client.post("/api/hypotheses", json={"name": "slow", "formula": formula}).json()["id"]
    while "slow >" not in (report := client.json(f"jobs/{number}", wait=0.05))["progress"]:
        assert report["status"] == "running", report
    assert client.json("states/5/transitions", hypothesis="uniform")["count"] == 1
    assert client.delete(f"/api/jobs/{number}").json()["status"] == "cancelled"
    (thread := client.app.state.jobs.get(number).thread).join(60)
    assert not thread.is_alive()
    assert client.json("hypotheses") == []


def test_cancelling_stops_every_thread_and_frees_a_place():
    jobs, began, go, done = Jobs(), threading.Semaphore(0), threading.Event(), []

    def block(start, _):
        began.release()
        go.wait()
        done.append(start)

    running = [
        jobs.start(lambda: run_blocks(block, even_blocks(1000, 1), "Waiting")) for _ in range(MOST_RUNNING)
    ]
    with pytest.raises(Refusal, match="running already"):
        jobs.start(int)
    began.acquire()
    for job in running:
        job.cancel()
    go.set()
    assert jobs.start(int).settled.wait(60)
    for job in running:
        job.thread.join()
    assert 0 < len(done) < 500


def test_cancelled_jobs_that_have_not_ended_cannot_pile_up():
    jobs, go = Jobs(), threading.Event()
    stuck = []
    for _ in range(2 * MOST_RUNNING):
        stuck.append(jobs.start(go.wait))
        stuck[-1].cancel()
    with pytest.raises(Refusal, match="still ending"):
        jobs.start(int)
    go.set()
    for job in stuck:
        job.thread.join()
    assert jobs.start(int).settled.wait(60)


def test_a_job_that_outgrows_the_memory_fails_and_the_next_one_runs(monkeypatch):
    assert 10**7 < memory.peak_bytes() < memory.ceiling()
    held = []
    monkeypatch.setattr(memory, "peak_bytes", lambda: len(held))
    monkeypatch.setattr(memory, "ceiling", lambda: 200)
    jobs, blocks = Jobs(), even_blocks(1000, 1)
    greedy = jobs.start(lambda: run_blocks(lambda start, _: held.append(start), blocks, "Growing"))
    assert greedy.settled.wait(60)
    assert "not enough memory" in greedy.error
    assert 200 < len(held) < 290
    modest = jobs.start(lambda: (held.append(0), run_blocks(max, blocks, "Counting")))
    assert modest.settled.wait(60)
    assert modest.status == "done"


@pytest.mark.parametrize("is_job", [True, False])
def test_closing_ends_slow_work_and_answers_whoever_waits(town, slow_filter, monkeypatch, is_job):
    monkeypatch.setattr("trailwise.explorer.launching.require_pages", lambda _: None)
    scope = {"filter": slow_filter.condition}
    with httpx.Client(trust_env=False, timeout=60) as client, ThreadPoolExecutor() as pool:
        with tw.explore(town if is_job else tw.load_study(town), browser=False, block=False) as explorer:
            if is_job:
                answer = pool.submit(client.post, f"{explorer.url}/api/views?wait=60", json=scope)
            else:
                answer = pool.submit(client.get, f"{explorer.url}/api/study.toml", params=scope)
            assert slow_filter.began.wait(60)
        assert ("cancelled" if is_job else "stopping") in answer.result().text
    assert slow_filter.ended.wait(60)


def test_a_slow_filter_holds_up_no_other_and_ends_when_cancelled(serve, town, slow_filter):
    client = serve(town)
    number = client.post("/api/views", json={"filter": slow_filter.condition}).json()["id"]
    assert slow_filter.began.wait(60)
    assert client.result("views", filter="age > 30") == client.json("overview", filter="age > 30")
    assert client.delete(f"/api/jobs/{number}").json()["status"] == "cancelled"
    assert slow_filter.ended.wait(60)


@pytest.mark.parametrize(
    "text",
    ["x://a:b@c", "?password=abc", '?pwd="', "?pwd=\\", "x://a:' , ' @ ", "'''\"\"\"\n[trails]\nuser = 1"],
)
def test_the_download_holds_what_was_checked_and_nothing_else(serve, town, text):
    """Text that looks like a password must stay, since cutting it out would move the quotes around it."""
    client = serve(town)
    condition = "country <> '{}'".format(text.replace("'", "''"))
    formula = f"mixed(group(nearby, when='age > 40', name={text!r} ), group(popular)) # @ ') * links('a.csv'"
    client.result("hypotheses", name="typed", formula=formula)
    due = tomllib.loads(town.read_text()) | {"folder": str(town.parent.resolve())}
    due["hypotheses"]["typed"] = formula
    due["prepare"] = [*due.get("prepare", ()), {"filter": condition}]
    assert tomllib.loads(client.get("/api/study.toml", params={"filter": condition}).text) == due
    assert client.json("hypotheses")[-1]["formula"] == formula
