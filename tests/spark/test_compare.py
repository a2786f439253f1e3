"""Spark's comparisons against one machine's."""

import json

import every_belief
import numpy as np
import polars as pl
import pytest
import wikispeedia
from spark_results import assert_close, assert_same, both_trails, cached, on_spark

import trailwise as tw
from trailwise import beliefs as b
from trailwise.inference.distributed import dealing
from trailwise.inference.distributed import links as links_module
from trailwise.inference.distributed.block import ExecutorBlock
from trailwise.inference.distributed.remote import RemoteBlocks

pytestmark = pytest.mark.usefixtures("nothing_collected")

KAPPAS = [0, 3, 1000]


def walks(folder, spark, **keywords):
    events = pl.DataFrame({"event": every_belief.WALKS}).with_row_index("user_id").explode("event")
    events = events.with_row_index("timestamp").cast({"user_id": pl.Int64, "timestamp": pl.Int64})
    return both_trails(spark, events, folder, states=every_belief.STATES, **keywords)


def with_links(links, others):
    plain, lanes = b.links(links), b.links(links, "SOURCE", weight="lanes")
    return {
        "on Spark": lanes,
        "product": plain * b.target("rating") ** 2,
        "sum": (lanes + 0.5 * b.near("900m")) * b.target("views"),
        "mix": b.mix(lanes, b.same("kind"), b.observed(others), weights=[3, 1, 2]),
        "normalized": (lanes.normalized() + 0.01 * b.uniform()) ** -1,
        "undirected": b.links(links, directed=False) * plain,
        "degree of links": b.degree(lanes + b.same("floor"), weighted=True) * plain,
    }


@pytest.mark.parametrize(("ends", "elicitation"), [(False, "rows"), (True, "scaled")])
def test_every_belief(spark, tmp_path, ends, elicitation):
    local, remote = walks(tmp_path, spark, self_transitions=not ends)
    others = pl.DataFrame({"source": every_belief.OTHER_WALKS[0], "target": every_belief.OTHER_WALKS[1]})
    every_belief.SIGHTS.write_csv(sights := tmp_path / "sights.csv")
    every_belief.LINKS.write_csv(links := tmp_path / "links.csv")

    def uphill(source, target):
        return (target["rating"] - source["rating"] + 1).clip(0)

    hypotheses = {name: belief for name, (belief, _) in every_belief.LEAVES.items()}
    hypotheses |= {"function": b.function(uphill), "files": b.links(links) + b.attraction(sights, "400m")}
    if ends:
        local, remote = local.with_ends(), remote.with_ends()
        del hypotheses["stay"]
        hypotheses["leave"] = b.leave(0.2) * b.links(links)
        hypotheses["degree of counts"] = b.degree(b.observed(), "in")
    used = {type(part).__name__.lower() for each in hypotheses.values() for part in each.walk()}
    assert set(b.VOCABULARY) - used == {"mix", "stay" if ends else "leave"}

    here = with_links(every_belief.LINKS, tw.Trails.from_transitions(others))
    there = with_links(
        on_spark(spark, every_belief.LINKS, tmp_path),
        tw.Trails.from_transitions(on_spark(spark, others, tmp_path)),
    )
    expected = tw.compare(local, hypotheses | here, KAPPAS, elicitation)
    assert_same(tw.compare(remote, hypotheses | there, KAPPAS, elicitation), expected)


@pytest.mark.parametrize(("partitions", "block_rows"), [(1, 2_000_000), (7, 600)])
def test_melbourne(spark, shared, tmp_path, monkeypatch, partitions, block_rows):
    monkeypatch.setattr(dealing, "BLOCK_ROWS", block_rows)
    folder = shared / "data/flickr/melbourne"
    visits = pl.read_csv(folder / "userVisits-Melb.csv.gz", separator=";")
    assert visits.select("userID", "seqID", "dateTaken").is_duplicated().sum() > 500
    keywords = {"user": "userID", "state": "poiID", "time": "dateTaken", "trail": "seqID", "ties": "file"}
    local, remote = both_trails(
        spark,
        visits,
        tmp_path,
        partitions,
        **keywords,
        states=folder / "poi-Melb-all.csv",
        self_transitions=partitions == 1,
    )
    nearby, popular = b.near("500m", lat="poiLat", lon="poiLon"), b.target("poiPopularity")
    hypotheses = {
        "popular nearby": nearby * popular,
        "same theme": b.same("poiTheme"),
        "sights first": tw.mixed(tw.group(popular, when="step <= 2"), tw.group(nearby)),
    }
    found = tw.compare(remote, hypotheses, engine="spark")
    assert_same(found, tw.compare(local, hypotheses))
    assert (found.moves is not None) == (partitions == 1)


def test_wikispeedia(spark, shared, tmp_path):
    folder = shared / "data/wikispeedia"
    local, hypotheses = wikispeedia.study(folder)
    reference = json.loads((shared / "reference/wikispeedia.json").read_text())
    links = tw.read(folder / "links.tsv.gz", columns=["source", "target"])
    any_link = b.links(on_spark(spark, links, tmp_path, 4))
    # Every worker would take as long over the texts as the driver does, and other tests cover `similar`.
    states = local.states.drop("text")
    clicks = local.transitions.select("user", "source", "target", click="step")
    remote = tw.Trails.from_transitions(
        on_spark(spark, clicks, tmp_path, 5),
        user="user",
        states=states,
    )
    degree = any_link * b.target("degree")
    own = {"links": any_link, "degree": degree, "degree, degree": tw.split(degree, "click <= 2")}
    curves = tw.compare(remote, own, reference["kappas"]).curves
    hypotheses["degree, degree"] = tw.split(hypotheses["degree"], "step <= 2")
    expected = tw.compare(local, {name: hypotheses[name] for name in own}, reference["kappas"]).curves
    assert_close(curves, expected)
    np.testing.assert_allclose(
        curves.filter(hypothesis="degree")["log_evidence"], reference["degree"], rtol=1e-8
    )


def test_violet(spark, shared, tmp_path):
    reference = json.loads((shared / "reference/violet.json").read_text())
    walked, links = (
        pl.read_csv(shared / "reference" / name) for name in ("violet-transitions.csv.gz", "violet-links.csv")
    )

    def compared(place):
        table = place(links)
        red, blue = b.links(table, weight="red"), b.links(table, weight="blue")
        violet = tw.mixed(tw.group(red, probability="shade"), tw.group(blue))
        hypotheses = {"links": b.links(table), "mixed(group(red, probability='shade'), group(blue))": violet}
        return tw.compare(
            tw.Trails.from_transitions(place(walked)),
            hypotheses,
            reference["kappas"],
        )

    found = compared(lambda table: on_spark(spark, table, tmp_path, 4))
    assert_same(found, compared(lambda table: table))
    curve = found.curves.filter(hypothesis=found.winner)["log_evidence"]
    np.testing.assert_allclose(curve, reference[found.winner], rtol=1e-8)


def test_fits_take_the_same_path(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(dealing, "SMALLEST_HUB", 20)
    rng, n = np.random.default_rng(0), 1500
    states = pl.DataFrame({"id": np.arange(n), "views": (views := rng.pareto(1.5, n) + 1)})
    sources = np.where(rng.random(40_000) < 0.5, 0, rng.integers(n, size=40_000))
    moves = pl.DataFrame({"source": sources, "target": rng.choice(n, len(sources), p=views / views.sum())})
    trails = tw.Trails.from_transitions(moves.with_columns(late=rng.random(len(moves)) < 0.3), states=states)
    links = moves.sample(2000, seed=0)

    def compared(links, engine):
        hypotheses = {
            "power": b.target("views") ** tw.between(0, 2),
            "mix": tw.split(b.mix(b.links(links), b.target("views")), "late"),
        }
        return tw.compare(trails, hypotheses, engine=engine)

    assert_same(compared(on_spark(spark, links, tmp_path), "spark"), compared(links, "local"))


def test_by_gives_each_value_its_ranking_and_knows_a_copy_of_the_counts(spark, tmp_path):
    town = tw.datasets.town(users=60)
    local, remote = both_trails(spark, town.visits, tmp_path, state="poi", states=town.pois)
    copy = local.transitions.select("source", "target")
    found, expected = (
        tw.compare(trails, {"nearby": b.near("500m"), "copy": b.links(links)}, KAPPAS, by="step <= 2")
        for trails, links in ((remote, on_spark(spark, copy, tmp_path)), (local, copy))
    )
    assert list(found.parts) == [False, True]
    for value, part in expected.parts.items():
        assert_same(found[value], part)
        assert found[value].references["hypothesis"].to_list() == ["copy"]


def test_a_hub_is_shared_among_the_blocks_and_changes_nothing(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(dealing, "SMALLEST_HUB", 100)
    monkeypatch.setattr(dealing, "BLOCK_ROWS", 2_500)
    rng, n, size = np.random.default_rng(1), 3000, 9000
    moves = pl.DataFrame(
        {
            "source": np.where(rng.random(size) < 0.9, 7, rng.integers(n, size=size)),
            "target": rng.integers(n, size=size),
            "kind": pl.Series(["a", "b", None, "rare"]).gather(
                rng.choice(4, size, p=[0.5, 0.3, 0.1995, 0.0005])
            ),
            "count": rng.integers(1, 30, size),
        }
    )
    states, links = pl.DataFrame({"id": np.arange(n), "views": rng.integers(0, 99, n)}), moves[::3, :2]

    def compared(place):
        linked, popular = b.links(place(links)), b.target("views")
        hypotheses = {
            "links": linked * popular,
            "copy": b.links(place(moves), weight="count"),
            "split": tw.split(linked, "kind"),
            "mixed": tw.mixed(tw.group(linked, when="kind = 'rare'"), tw.group(popular)),
            "uncertain": tw.mixed(tw.group(linked, when="kind = 'rare'", probability=0.4), tw.group(popular)),
        }
        return tw.compare(
            tw.Trails.from_transitions(place(moves), states=states),
            hypotheses,
            KAPPAS,
        )

    found, expected = compared(lambda table: on_spark(spark, table, tmp_path)), compared(lambda table: table)
    assert_same(found, expected)
    assert found.references["hypothesis"].to_list() == ["copy"]
    blocks = found._details.backend.outcomes["links"].model.family.remote.ask(ExecutorBlock.widths)
    cells = [each["cells"].sum() for each in blocks]
    assert len(cells) >= 4
    assert max(cells) < 1.5 * np.mean(cells)
    for names in (("split", "mixed"), ("links", "uncertain")):
        ours, theirs = (each.explain(*names, kappa=50, top=n * 2) for each in (found, expected))
        assert_close(ours.states.sort("state"), theirs.states.sort("state"))
        assert_close(ours.cells.sort("source", "target"), theirs.cells.sort("source", "target"))


def test_the_executors_read_a_large_file_of_links(spark, tmp_path, monkeypatch):
    local, remote = walks(tmp_path, spark, self_transitions=False)
    lanes = pl.concat([every_belief.LINKS] * 100).with_columns(lanes=pl.int_range(pl.len()) / 4)
    (path := tmp_path / "links.csv").write_text(lanes.write_csv(separator=";", decimal_comma=True) + ";;\n")
    hypotheses = {"lanes": b.links(path, weight="lanes")}
    expected = tw.compare(local, hypotheses, KAPPAS)
    monkeypatch.setattr(links_module, "LARGE_FILE", 100)
    monkeypatch.setattr(dealing, "BLOCK_ROWS", 2_000)
    monkeypatch.delattr(b.links, "_sparse")
    assert_close(tw.compare(remote, hypotheses, KAPPAS).curves, expected.curves)


def test_all_hypotheses_share_their_passes_and_no_cache_is_left(spark, tmp_path, monkeypatch):
    passes, answers = [], RemoteBlocks._answers
    monkeypatch.setattr(
        RemoteBlocks, "_answers", lambda *given: passes.append(cached(spark)) or answers(*given)
    )
    _, remote = walks(tmp_path, spark, self_transitions=False)
    links = b.links(on_spark(spark, every_belief.LINKS, tmp_path))
    assert remote.summary.transitions
    before = cached(spark)
    tw.compare(remote, [links * b.near(sigma) for sigma in range(100, 2000, 100)], KAPPAS)
    assert len(passes) == 1
    assert passes[0] - before
    assert cached(spark) <= before
