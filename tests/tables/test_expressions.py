import polars as pl
import pytest

from trailwise.errors import InputError, LimitError
from trailwise.tables import sql
from trailwise.tables.expressions import evaluate

FRAME = pl.DataFrame({"Views": [1, 4], "page views": [2, 3], "user": ["it's", "views"], "a-b": [0, 1]})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("views", [1, 4]),
        ("Page Views", [2, 3]),
        ("a-b", [0, 1]),
        ('sqrt(VIEWS) * 1.5 + "page views"', [3.5, 6.0]),
        ("user = 'it''s' OR user = 'Views'", [True, False]),
        ("2", [2, 2]),
        (" AND ".join(["views BETWEEN 2 AND 5"] * 30), [False, True]),
        ("(views > 1) & ((views & 4) > 0)", [False, True]),
        ("(views > 1) = (views < 3)", [False, False]),
        (pl.col("Views") / pl.col("Views").sum(), [0.2, 0.8]),
        ("(" * sql.DEEPEST + "views" + ")" * sql.DEEPEST, [1, 4]),
        ("views" + " + 1" * sql.MOST_OPERATORS, [201, 204]),
        (f"views IN {tuple(range(2, 5000))}", [False, True]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_values(text, expected):
    assert evaluate(FRAME, text, owner="pois.csv").to_list() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("viewz + 1", "pois.csv has no column 'viewz'.*Did you mean 'Views'"),
        ("views total", "no column 'views total'"),
        (pl.col("views"), "Did you mean 'Views'"),
        (pl.all(), "Name each column"),
        ("views +", "not an SQL expression"),
        ("", "not an SQL expression"),
        ("views IN (SELECT 1)", "holds a query"),
        ("user + 1", "'user' is text"),
        (3, "not an expression"),
        ("views > 1 & views < 3", "Write AND and OR"),
        ("1 < views < 3", "Join two comparisons"),
        ("views != NULL", "IS NOT NULL"),
        ("user = None", "IS NULL"),
        ("views in [1, 2]", "round brackets"),
        ("views ** 2", "pow"),
        ("views > 2 user", "Is an operator missing"),
        ("user = 'a' 'b'", "Is an operator missing"),
    ],
)
def test_faults(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(FRAME, text, owner="pois.csv")


@pytest.mark.parametrize(
    "text",
    [
        "(" * 1000 + "1" + ")" * 1000,
        "1+" * 9000 + "1",
        "NOT " * 900,
        "1" * 10**6,
        "nullif(" * 30 + "views" + ", 2)" * 30,
        "views" + " BETWEEN 1 AND 2" * 30,
    ],
    ids=len,
)
def test_limits(text):
    with pytest.raises(LimitError):
        evaluate(FRAME, text, owner="pois.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("small * small", 10_000),
        ("small + small", 200),
        ("unsigned - 2", -1),
        ("-unsigned", -1),
        ("large * large", 2.5e19),
        ("large * large > large", True),
        ("large * 4000000000", 2e19),
        ("large * large % 7", 25 * 10**18 % 7),
        ("large * large * large * large * large", pytest.approx(5e9**5)),
        ("pow(large, 3)", pytest.approx(1.25e29)),
        ("id + 2", 2**62 + 3),
        ("cast(small + 1 as varchar)", "101"),
        ("count(*) - 2", -1),
        (pl.col("small") ** 2 * pl.col("large"), 5e13),
    ],
    ids=str,
)
def test_whole_numbers_do_not_wrap(text, expected):
    frame = pl.DataFrame({"small": [100], "unsigned": [1], "large": [5 * 10**9], "id": [2**62 + 1]})
    frame = frame.cast({"small": pl.Int8, "unsigned": pl.UInt32})
    assert evaluate(frame, text, owner="pois.csv").item() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("country=DE", "^In .* single quotes: 'DE'"),
        ('country="DE"', "^In .* single quotes: 'DE'"),
        ("date = viewz", "the column 'views'"),
        ("view", "Did you mean 'views'"),
    ],
)
def test_the_likely_remedy_comes_first(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(pl.DataFrame({"country": ["DE"], "date": [1], "views": [1]}), text, owner="pois.csv")
