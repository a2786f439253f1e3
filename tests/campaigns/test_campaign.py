import json
import math
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from scipy import stats

import trailwise as tw
from trailwise.campaigns.phases import shuffle_test
from trailwise.errors import InputError, LimitError
from trailwise.geo import Grid

STARTS = {"free": "2024-05-15", "<guided>": date(2024, 5, 3)}


@pytest.fixture(scope="module")
def points():
    rng, n = np.random.default_rng(0), 2000
    times = [datetime(2024, 5, 1) + timedelta(minutes=int(k)) for k in rng.permutation(40_000)[:n]]
    columns = {"user_id": rng.integers(0, 12, n), "timestamp": times, "noise": rng.normal(60, 5, n)}
    frame = pl.DataFrame(columns).with_columns(lat=rng.normal(48, 0.0002, n), lon=rng.normal(11, 0.0002, n))
    codes, states = Grid("10m").locate(frame["lat"].to_numpy(), frame["lon"].to_numpy())
    day = pl.col("timestamp").dt.day()
    stage = pl.when(day >= 15).then(pl.lit("free")).when(day >= 3).then(pl.lit("<guided>"))
    return frame.with_columns(tile=states["state"].gather(codes), stage=stage)


@pytest.fixture(scope="module")
def found(points):
    return tw.campaign(points, phases=STARTS, value="noise", time_zone="Europe/Berlin")


def slot(time):
    hours = {"morning": range(8, 14), "afternoon": range(14, 18), "evening": range(18, 23)}
    part = next((name for name in hours if time.hour in hours[name]), "night")
    return time.isoweekday() > 5, part


@pytest.mark.parametrize("phase", STARTS)
def test_the_tables_agree_with_counting_by_hand(phase, points, found):
    rows = points.filter(stage=phase).sort("timestamp").to_dicts()
    week = Counter((row["timestamp"].isoweekday(), row["timestamp"].hour) for row in rows)
    expected = [(phase, *key, week[key]) for key in product(range(1, 8), range(24))]
    assert found.activity.filter(phase=phase).rows() == expected
    assert dict(found.days.filter(phase=phase)["date", "points"].rows()) == Counter(
        r["timestamp"].date() for r in rows
    )
    assert dict(found.users.filter(phase=phase)["user", "points"].rows()) == Counter(
        str(r["user_id"]) for r in rows
    )
    slots, covered = defaultdict(Counter), []
    for row in rows:
        slots[row["tile"]][slot(row["timestamp"])] += 1
        covered.append(len(slots))
    entropies = {tile: stats.entropy(list(counts.values()), base=2) for tile, counts in slots.items()}
    assert dict(found.tiles.filter(phase=phase)["state", "entropy"].rows()) == pytest.approx(entropies)
    steps = sorted({*(covered.index(k) for k in set(covered)), len(rows) - 1})
    assert found.growth.filter(phase=phase)["points", "tiles"].rows() == [(k + 1, covered[k]) for k in steps]
    summary = found.phases.filter(phase=phase).row(0, named=True)
    assert summary["tiles_at_equal_effort"] == covered[found.phases["points"].min() - 1]
    assert summary["value"] == pytest.approx(np.mean([row["noise"] for row in rows]))


def test_phases_are_compared_in_order_of_time(points, found):
    first, second = (points.filter(stage=name) for name in ("<guided>", "free"))
    (change,) = found.changes.to_dicts()
    assert (change["first"], change["shared_tiles"]) == (
        "<guided>",
        len(set(first["tile"]) & set(second["tile"])),
    )
    assert change["difference"] == pytest.approx(second["noise"].mean() - first["noise"].mean())
    assert change["distance"] == pytest.approx(stats.ks_2samp(first["noise"], second["noise"]).statistic)
    assert found.left_out == {"no phase": points["stage"].null_count()}
    by_column = tw.campaign(points, phases="Stage", value="noise", time_zone="Europe/Berlin")
    assert by_column.phases.drop("entropy", "value").equals(found.phases.drop("entropy", "value"))


def test_the_shuffles_approach_the_exact_test():
    singles, pairs = [1.0, 2, 3, 6, 7], [(1.0, 4.0), (5.0, 6.0)]
    first = np.array([*singles[:2], *[math.nan] * 3, *(pair[0] for pair in pairs)])
    second = np.array([*[math.nan] * 2, *singles[2:], *(pair[1] for pair in pairs)])
    total, differences = np.nansum([first, second]), []
    for chosen, own in product(combinations(singles, 2), product(*pairs)):
        differences.append((total - sum(chosen) - sum(own)) / 5 - (sum(chosen) + sum(own)) / 4)
    observed, p_value = shuffle_test(first, second, seed=0)
    assert observed == pytest.approx(differences[0])
    assert p_value == pytest.approx(np.mean(np.abs(differences) >= differences[0] - 1e-9), abs=0.01)


def test_many_points_of_few_users_prove_nothing(points):
    users = points.with_columns(
        user_id=pl.col("stage"), noise=pl.col("noise") + 9 * (pl.col("stage") == "free")
    )
    assert tw.campaign(users, phases="stage", value="noise").changes["p_value"].item() == 1
    assert (
        tw.campaign(users.with_columns(points["user_id"]), phases="stage", value="noise")
        .changes["p_value"]
        .item()
        < 0.01
    )


def test_a_campaign_prints_and_saves(found, tmp_path):
    assert "tiles at equal effort" in repr(found)
    page = found.save(tmp_path / "a.html").read_text()
    assert "<guided>" not in page
    assert "&lt;guided&gt;" in page
    assert page.count('<figure class="map">') == 6
    assert set(json.loads(found.save(tmp_path / "a.json").read_text())) == set(found.tables())
    assert "Growth of coverage" in found.save(tmp_path / "a.svg").read_text()
    assert len(found.plot().vconcat) == 4


def test_one_point_is_a_campaign(points, tmp_path):
    found = tw.campaign(points.head(1))
    assert found.finding == "1 point by 1 user covers 1 tile."
    assert found.save(tmp_path / "a.html").read_text().count("data:image/svg+xml") == 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"phases": {"late": "2030-01-01"}}, InputError, "is in the phase 'late'"),
        ({"phases": {"a": "soon"}}, InputError, "The phase 'a'"),
        ({"phases": {"a": "2024-05-01", "b": date(2024, 5, 1)}}, InputError, "same time"),
        ({"phases": ["2024-05-01"]}, InputError, "name with its start"),
        ({"phases": "noise"}, LimitError, "limit of 50 phases"),
        ({"value": "tile"}, InputError, "must be a plain number"),
        ({"value": "nois"}, InputError, "Pass value='noise'"),
        ({"time": "user_id", "user": None}, InputError, "no hour and no weekday"),
    ],
)
def test_mistakes_name_their_remedy(options, error, message, points):
    with pytest.raises(error, match=message):
        tw.campaign(points, **options)
