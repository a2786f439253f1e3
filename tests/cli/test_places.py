import shutil

import pytest

import trailwise as tw

POINTS = """user_id,timestamp,lat,lon,accuracy,noise
u,2024-05-01 09:00,50.000,8,5,60
u,2024-05-01 09:10,50.009,8,5,62
u,2024-05-01 09:20,50.000,8,80,64
u,2024-05-01 09:30,50.018,8,5,66
v,2024-05-20 09:00,50.018,8,5,70
v,2024-05-20 09:10,50.009,8,5,72
"""
STUDY = """
[trails]
points = "points.csv"
space = "Places('sites.csv', radius='200m')"
max_accuracy = "10m"
[hypotheses]
nearby = "near(sigma='1km')"
[campaign]
space = "Grid('50km')"
value = "noise"
phases = { early = 2024-05-01, late = "2024-05-15" }
"""


@pytest.fixture(autouse=True)
def files(folder):
    (folder / "city").mkdir()
    sites = "site,lat,lon\na,50,8\nb,50.009,8\nc,50.018,8\n"
    for name, text in {"points.csv": POINTS, "sites.csv": sites, "walks.toml": STUDY}.items():
        (folder / "city" / name).write_text(text)


def test_a_study_flags_and_python_agree(run):
    trails = tw.Trails.from_points(
        "city/points.csv", tw.geo.Places("city/sites.csv", "200m"), max_accuracy=10
    )
    assert trails.counts().toarray().tolist() == [[0, 1, 0], [0, 0, 1], [0, 1, 0]]
    expected = tw.compare(trails, {"nearby": tw.beliefs.near(sigma="1km")}).ranking.to_dicts()
    flags = """--space "Places('city/sites.csv', 200)" --max-accuracy 10m -H "nearby=near(sigma='1km')" """
    for arguments in ("city/walks.toml", f"city/points.csv {flags}"):
        assert run(f"compare {arguments} --format json").tables["ranking"] == expected


def test_a_campaign_takes_its_keys_from_the_study_or_from_flags(run):
    def phases(arguments):
        rows = run(f"campaign {arguments} --format json").tables["phases"]
        return [(row["phase"], row["points"], row["tiles"], round(row["value"])) for row in rows]

    assert phases("city/walks.toml") == [("early", 3, 1, 63), ("late", 2, 1, 71)]
    assert phases('city/walks.toml --space "Grid(10)" --phases user_id') == [("u", 3, 3, 63), ("v", 2, 2, 71)]
    assert phases("city/points.csv --value noise --phases one=2024-05-10") == [("one", 2, 2, 71)]


def test_gpx_and_trips_need_few_flags(run, folder):
    (folder / "a.gpx").write_text('<gpx><rte><rtept lat="1" lon="1"/><rtept lat="2" lon="1"/></rte></gpx>')
    assert "1 transition among 18 states" in run("compare a.gpx").out
    shutil.make_archive(folder / "export", "zip", folder, "a.gpx")
    assert "1 transition among 18 states" in run("compare export.zip").out
    (folder / "trips.csv").write_text("y1,x1,y2,x2\n1,1,2,1\n")
    assert (
        "1 transition among 14 states"
        in run('compare trips.csv --source y1,x1 --target y2,x2 --space "Hexagons(7)"').out
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare city/points.csv --space 200m", "written as in Grid('200m')"),
        ("compare city/points.csv --space grid(200)", "Did you mean 'Grid'?"),
        ("compare city/points.csv --space \"open('x')\"", "no function 'open'"),
        ("compare city/points.csv --space \"read('x')\"", "This is a table"),
        ("compare city/points.csv --max-speed 50", "such as '50km/h'"),
        ("compare city/points.csv --lat latitude", "Pass --lat lat"),
        ("compare study.toml --min-stay 5min", "min_stay goes with points"),
        ("compare city/walks.toml --report city/sites.csv", "would overwrite"),
        ("campaign study.toml", "needs coordinates"),
        ("campaign city/points.csv --value nois", "Pass --value noise"),
        ("campaign city/points.csv --phases a --phases b", "its own name and its start"),
    ],
)
def test_mistakes_are_one_message(arguments, message, run):
    outcome = run(arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
