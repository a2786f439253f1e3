"""Every belief on a few states, with its dense matrix, which is written out pair by pair."""

import atexit
import math
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import shapely
from osm_files import osm_text
from scipy import sparse
from scipy.sparse import csgraph

from trailwise import beliefs as b
from trailwise.trails import Trails

N = 14
rng = np.random.default_rng(7)
WORDS = ["oak", "elm", "fir", "ash", "yew", "lime", "pine", "palm"]
STATES = pl.DataFrame(
    {
        "id": [f"s{i}" for i in rng.permutation(N)],
        "views": [0, 0, *rng.integers(1, 900, N - 2)],
        "rating": rng.uniform(1, 5, N),
        "kind": ["alone", *rng.choice(["park", "shop", "hall"], N - 1)],
        "floor": rng.integers(0, 2, N),
        "lat": [*rng.uniform(-37.82, -37.80, N - 1), -37.75],
        "lon": rng.uniform(144.95, 144.98, N),
        "text": ["", "unique", *(" ".join(rng.choice(WORDS, 4)) for _ in range(N - 2))],
        "topics": (rng.random((N, 4)) * (rng.random((N, 4)) < 0.5)).tolist(),
        "x": rng.normal(size=N),
        "y": rng.normal(size=N),
    }
)
# The outlines are squares in rows of four, and have nothing to do with lat and lon.
more = np.random.default_rng(8)
STATES = STATES.with_columns(
    start=(opened := more.integers(0, 12, N)),
    end=opened + more.integers(0, 5, N),
    tags=pl.Series([None, [], *(more.choice(WORDS, 3).tolist() for _ in range(N - 2))]),
    column=np.arange(N) % 4,
    row=np.arange(N) // 4,
    geometry=pl.Series([shapely.box(k % 4, k // 4, k % 4 + 1, k // 4 + 1).wkb for k in range(N)]),
)
SIGHTS = pl.DataFrame(
    {
        "lat": more.uniform(-37.82, -37.80, 20),
        "lon": more.uniform(144.95, 144.98, 20),
        "views": [0, *more.integers(1, 900, 19)],
    }
)
# Name, type, and the columns and rows of the squares that each runs through.
ROADS = [
    ("High St", "primary", range(4), [0]),
    ("Back Lane", "residential", [1, 2], [0]),
    ("Mill Rd", "residential", [2], range(3)),
    ("Mill Rd", "footway", [2, 3], [2]),
    ("Towpath", "footway", [0], range(4)),
    (None, "service", [1], range(4)),
]
FOLDER = tempfile.TemporaryDirectory()
atexit.register(FOLDER.cleanup)
MAP = Path(FOLDER.name) / "town.osm"
MAP.write_text(
    osm_text((name, kind, [(x + 0.5, y + 0.5) for x in xs for y in ys]) for name, kind, xs, ys in ROADS)
)
NEXT = {"park": {"park": 2, "shop": 0.5}, "shop": {"hall": 3, "alone": 1}, "alone": {"alone": 4}}
ROWS, IDS = STATES.to_dicts(), STATES["id"].to_list()
LINKS = pl.DataFrame(
    {"source": rng.choice(IDS[2:], 45), "target": rng.choice(IDS, 45), "lanes": rng.integers(0, 4, 45)}
)
FULL = rng.random((N, N))
FEW = FULL * (rng.random((N, N)) < 0.2)
ARCS = FEW * (1 - np.eye(N))
WALKS = [rng.choice(IDS, 12).tolist() for _ in range(5)]
OTHER_WALKS = [rng.choice([*IDS[3:], "elsewhere"], 12).tolist() for _ in range(5)]
TRAILS = {kept: Trails.from_sequences(WALKS, states=STATES, self_transitions=kept) for kept in (True, False)}


def table(weight):
    return np.array([[float(weight(i, j)) for j in ROWS] for i in ROWS])


def metres(i, j):
    lat1, lon1, lat2, lon2 = map(math.radians, (i["lat"], i["lon"], j["lat"], j["lon"]))
    h = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6_371_008.8 * math.asin(math.sqrt(h))


def bell(i, j, sigma, cutoff=0.01):
    w = math.exp(-(metres(i, j) ** 2) / (2 * sigma**2))
    return w if w >= cutoff else 0


def gaussian(sigma, cutoff=0.01):
    return table(lambda i, j: bell(i, j, sigma, cutoff))


def pulled(weight, sights=SIGHTS):
    return table(lambda i, j: sum(weight(q["views"]) * bell(q, j, 400) for q in sights.to_dicts()))


def moving(weight):
    return table(lambda i, j: 0 if i is j else weight(i, j))


def on_the_way(i, j, mass):
    return sum(mass(k) for k in ROWS if k is not i and metres(i, k) < metres(i, j))


def radiated(i, j):
    m, n, s = i["views"], j["views"], on_the_way(i, j, lambda k: k["views"])
    return m and m * n / ((m + s) * (m + n + s))


def stopped(i, j):
    s = on_the_way(i, j, lambda k: k["views"])
    return math.exp(-0.002 * s) - math.exp(-0.002 * (s + j["views"]))


def apart(i, j):
    return abs(i["column"] - j["column"]), abs(i["row"] - j["row"])


def by_road(weights):
    def names(state):
        return {name for name, _, xs, ys in ROADS if name and state["column"] in xs and state["row"] in ys}

    return table(lambda i, j: (max(apart(i, j)) == 1) * sum(weights[name] for name in names(i) & names(j)))


def tagged(measure):
    return table(lambda i, j: measure(set(i["tags"]), set(j["tags"])) if i["tags"] and j["tags"] else 0)


def third(state):
    return int(3 * (sum(k["rating"] < state["rating"] for k in ROWS) + 0.5) / N)


def cosine(vector):
    def weight(i, j):
        u, v = vector(i), vector(j)
        return max(np.dot(u, v), 0) / (math.hypot(*u) * math.hypot(*v) or 1)

    return table(weight)


def tf_idf(state, most=N, damp=lambda count: count):
    spread = Counter(word for row in ROWS for word in set(row["text"].split()))
    counts = Counter(state["text"].split())
    return [
        damp(counts[word]) * (1 + math.log((1 + N) / (1 + texts))) if counts[word] else 0
        for word, texts in spread.items()
        if texts <= most
    ]


def linked(weight):
    return table(
        lambda i, j: sum(weight(w) for s, t, w in LINKS.rows() if (s, t) == (i["id"], j["id"])),
    )


def within(links, steps, falloff):
    fewest = csgraph.shortest_path(links, unweighted=True)
    return np.array([[falloff ** (k - 1) if 1 <= k <= steps else 0 for k in row] for row in fewest])


def walked(walks):
    steps = Counter((walk[k], walk[k + 1]) for walk in walks for k in range(len(walk) - 1))
    return table(lambda i, j: steps[i["id"], j["id"]])


def climb(source, target):
    return (target["rating"] - source["rating"] + 1).clip(0)


LEAVES = {
    "uniform": (b.uniform(), table(lambda i, j: 1)),
    "stay": (b.stay(), table(lambda i, j: i is j)),
    "target": (b.target("views"), table(lambda i, j: j["views"])),
    "target, SQL": (b.target("rating * 1.5"), table(lambda i, j: j["rating"] * 1.5)),
    "target, one state": (b.target("kind = 'alone'"), table(lambda i, j: j["kind"] == "alone")),
    "target, inverse": (b.target(pl.col("rating")) ** -2, table(lambda i, j: j["rating"] ** -2)),
    "links": (b.links(LINKS), linked(lambda lanes: 1)),
    "links, weighted": (b.links(LINKS, weight="lanes"), linked(lambda lanes: lanes)),
    "links, undirected": (
        b.links(LINKS, weight="lanes", directed=False),
        table(lambda i, j: sum(w for s, t, w in LINKS.rows() if {s, t} == {i["id"], j["id"]})),
    ),
    "reach": (b.reach(b.links(LINKS)), within(linked(lambda lanes: 1), 2, 1)),
    "reach, falling": (b.reach(b.matrix(ARCS), 4, 0.5), within(ARCS, 4, 0.5)),
    "matrix": (b.matrix(FULL), FULL),
    "matrix, inverse": (b.matrix(FULL) ** -1, 1 / FULL),
    "matrix, sparse": (b.matrix(sparse.csc_matrix(FEW)), FEW),
    "same": (b.same("kind"), table(lambda i, j: i["kind"] == j["kind"])),
    "same, number": (b.same("floor"), table(lambda i, j: i["floor"] == j["floor"])),
    "near": (b.near(sigma="300m"), gaussian(300)),
    "near, cutoff": (b.near(sigma=900, cutoff=0.5), gaussian(900, 0.5)),
    "near, dense": (b.near(sigma="4km", cutoff=0), gaussian(4000, 0)),
    "similar": (b.similar("text"), cosine(tf_idf)),
    "similar, options": (
        b.similar("text", max_df=5, sublinear_tf=True),
        cosine(lambda state: tf_idf(state, 5, lambda count: 1 + math.log(count))),
    ),
    "similar, lists": (b.similar("topics"), cosine(lambda state: state["topics"])),
    "similar, signed": (b.similar(["x", "y"]), cosine(lambda state: [state["x"], state["y"]])),
    "similar, NumPy": (b.similar(FULL[:, :3]), cosine(lambda state: FULL[ROWS.index(state), :3])),
    "similar, wide": (b.similar(FULL), cosine(lambda state: FULL[ROWS.index(state)])),
    "similar, SciPy": (b.similar(sparse.csr_array(FEW)), cosine(lambda state: FEW[ROWS.index(state)])),
    "function": (b.function(climb), table(lambda i, j: max(j["rating"] - i["rating"] + 1, 0))),
    "centre": (
        b.centre([-37.81, 144.96], sigma="500m"),
        table(lambda i, j: bell({"lat": -37.81, "lon": 144.96}, j, 500)),
    ),
    "attraction": (b.attraction(SIGHTS, "400m"), pulled(lambda views: 1)),
    "attraction, weighted": (b.attraction(SIGHTS[:5], "400m", "views"), pulled(float, SIGHTS[:5])),
    "attraction, log": (
        b.attraction(SIGHTS, "400m", "views", log=True),
        pulled(lambda views: views and math.log(views)),
    ),
    "adjacent": (b.adjacent(), table(lambda i, j: max(apart(i, j)) == 1)),
    "adjacent, sides": (b.adjacent(corners=False), table(lambda i, j: sum(apart(i, j)) == 1)),
    "roads": (b.roads(MAP), by_road(Counter(["High St", "Back Lane", "Mill Rd", "Towpath"]))),
    "roads, weighted": (
        b.roads(MAP, {"residential": 2, "footway": 0}, other=0.5),
        by_road({"High St": 0.5, "Back Lane": 2, "Mill Rd": 2, "Towpath": 0}),
    ),
    "decay": (b.decay(), moving(lambda i, j: metres(i, j) ** -2)),
    "decay, exponential": (b.decay(scale="800m"), table(lambda i, j: math.exp(-metres(i, j) / 800))),
    "decay, both": (
        b.decay(power=0.7, scale="1km", within="1.5km", floor="600m"),
        moving(lambda i, j: max(d := metres(i, j), 600) ** -0.7 * math.exp(-d / 1000) * (d <= 1500)),
    ),
    "gravity": (
        b.gravity("views", power=1.5, mass_power=0.8),
        moving(lambda i, j: j["views"] ** 0.8 / metres(i, j) ** 1.5),
    ),
    "radiation": (b.radiation("views"), moving(radiated)),
    "opportunities": (b.opportunities("views", 0.002), moving(stopped)),
    "rank": (b.rank(0.84), moving(lambda i, j: (1 + on_the_way(i, j, lambda k: 1)) ** -0.84)),
    "degree": (
        b.degree(b.matrix(ARCS)),
        table(lambda i, j: sum((ARCS > 0)[ROWS.index(j)]) + sum((ARCS > 0)[:, ROWS.index(j)])),
    ),
    "degree, in": (b.degree(b.matrix(ARCS), "in", True), table(lambda i, j: sum(ARCS[:, ROWS.index(j)]))),
    "degree, out": (b.degree(b.matrix(ARCS), "out"), table(lambda i, j: sum(ARCS[ROWS.index(j)] > 0))),
    "shared": (b.shared("tags"), tagged(lambda x, y: len(x & y))),
    "shared, text": (
        b.shared("text", separator=" "),
        table(lambda i, j: len(set(i["text"].split()) & set(j["text"].split()))),
    ),
    "shared, cosine": (
        b.shared("tags", "cosine"),
        tagged(lambda x, y: len(x & y) / (len(x) * len(y)) ** 0.5),
    ),
    "shared, jaccard": (b.shared("tags", "jaccard"), tagged(lambda x, y: len(x & y) / len(x | y))),
    "shared, any": (b.shared("tags", "any"), tagged(lambda x, y: bool(x & y))),
    "shared, few": (b.shared("kind", "any"), table(lambda i, j: i["kind"] == j["kind"])),
    "classes": (b.classes("rating", [1, 0, 5]), table(lambda i, j: [1, 0, 5][third(j)])),
    "classes, breaks": (
        b.classes("start", breaks=[3, 8]),
        table(lambda i, j: 1 + (j["start"] > 3) + (j["start"] > 8)),
    ),
    "after": (b.after(), table(lambda i, j: j["end"] > i["start"])),
    "overlap": (b.overlap(), table(lambda i, j: max(i["start"], j["start"]) <= min(i["end"], j["end"]))),
    "kinds": (b.kinds("kind", NEXT), table(lambda i, j: NEXT.get(i["kind"], {}).get(j["kind"], 0))),
    "observed": (b.observed(), walked(WALKS)),
    "observed, others": (b.observed(Trails.from_sequences(OTHER_WALKS)), walked(OTHER_WALKS)),
}
