"""What a page, or another web site, cannot do. Every file and address here is the test's own."""

import inspect
import socket

import pytest

from trailwise.study.sandbox import CALLS, SQL_FUNCTIONS
from trailwise.study.vocabulary import FUNCTIONS

SECRET = "s3cret"
FORMULAS = [
    "links('{file}')",
    "links(table='{file}')",
    "links(read('{file}'))",
    "links(['{file}'])",
    "links('{folder}/*.csv')",
    "links('{address}')",
    "links(read('sqlite:///{file}', query='SELECT 1'))",
    "links(read('postgresql://x@{host}/x', query='SELECT 1'))",
    "attraction('{file}')",
    "roads('{file}')",
    "kinds('category', '{file}')",
    "shared('source', table='{file}')",
    "matrix('{file}')",
    "similar('{file}')",
    "observed('{file}')",
    "function('print')",
    "__import__('os').getcwd()",
    "uniform().bind",
    "uniform().normalized.__globals__",
    "(lambda: uniform())()",
    "[uniform() for _ in 'ab'][0]",
    "f'{{uniform()}}'",
]
CONDITIONS = [
    "{column} IN (SELECT source FROM read_csv('{file}'))",
    "{column} IN (FROM read_csv('{file}'))",
    "{column} IN (FROM '{file}')",
    "{column} IN (TABLE t)",
    "{column} IN (SEL/**/ECT source FROM read_csv('{address}'))",
    "EXISTS (sElEcT 1 FROM read_parquet('{address}'))",
    "read_csv('{file}') IS NULL",
    "\"read_csv\"('{file}') IS NULL",
    "{column} = E'\\'' OR read_csv('{file}') -- '",
    "{column} = $$'$$ OR read_csv('{file}') -- '",
    "length(repeat('x', 1000000000)) > 0",
    "length(lpad({column}, 2000000000, 'x')) > 0",
    "length(replace(replace({column}, '', 'xxxxxxxx'), '', 'xxxxxxxx')) > 0",
    "length({column} || {column}) > 0",
    "array_agg({column}) IS NULL",
    "{column} = 'a'; DROP TABLE t",
    "(" * 5000 + "1" + ")" * 5000,
    # Each of these would take gigabytes on a million rows.
    f"least({{column}}, '{'x' * 9000}') = 'a'",
    f"CASE WHEN {{column}} = 'a' THEN '{'a,' * 4000}' END",
    f"greatest({'length({column}), ' * 500}1) > 0",
    f"{{column}} IN ({'1, ' * 5000}{{column}})",
]


@pytest.fixture
def bait(tmp_path):
    """Names of a file and a listener, which must stay unread and uncalled."""
    (tmp_path / "private").mkdir()
    (file := tmp_path / "private" / "links.csv").write_text(f"source,target,{SECRET}\n{SECRET},{SECRET},1\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host = f"127.0.0.1:{listener.getsockname()[1]}"
        yield {"file": file, "folder": file.parent, "host": host, "address": f"http://{host}/links.csv"}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_formula_reads_no_file_and_runs_no_code(serve, town, bait):
    client, missing = serve(town), bait | {"file": bait["file"].with_stem("other")}
    for formula in FORMULAS:
        there, absent = (
            client.job("hypotheses", name="x", formula=formula.format(**each)) for each in (bait, missing)
        )
        assert there["status"] == "failed", formula
        assert SECRET not in there["error"]
        # Nor does the message tell whether the file exists.
        assert (
            there["error"].replace("links.csv", "other.csv")[:60]
            == absent["error"].replace("links.csv", "other.csv")[:60]
        )


def test_sql_holds_no_query_and_grows_no_text(serve, town, bait):
    client = serve(town)
    for condition in CONDITIONS:
        sql = condition.format(column="source_name", **bait)
        answer = client.get("/api/overview", params={"filter": sql})
        errors = [answer.json()["detail"], client.job("comparisons", filter=sql)["error"]]
        for formula in ("mixed(group(nearby, when={!r}), group(popular))", "split(nearby, by={!r})"):
            errors.append(client.job("hypotheses", name="x", formula=formula.format(sql))["error"])
        for formula in ("target({!r})", "near(lat={!r})", "similar({!r})", "leave({!r})"):
            own = condition.format(column="name", **bait)
            errors.append(client.job("hypotheses", name="x", formula=formula.format(own))["error"])
        refusals = (
            "cannot be used in the page",
            "holds a query",
            "is not a column",
            "is missing after",
            "limit",
        )
        for error in errors:
            assert any(each in error for each in refusals), (sql, error)


def test_ordinary_sql_passes(serve, town):
    client = serve(town)
    for condition in (
        "Age BETWEEN 18 AND 60.5 AND NOT country IN ('select', '--', 'it''s')",
        "source_name ILIKE '%a%' OR \"country\" IS DISTINCT FROM 'DE'",
        "time >= DATE '2000-01-31' AND extract(hour FROM time) >= 0 AND date_part('dow', time) < 9",
        f"source_name <> '{'x' * 5000}' AND age IN (-1, {', '.join(map(str, range(1000)))})",
        "CASE WHEN step = 1 THEN ln(1e3) ELSE CAST(age AS DOUBLE) / 2 END > -1 AND age >= avg(age)",
    ):
        assert client.json("overview", filter=condition)["transitions"] > 0


def test_a_rule_is_not_taken_for_sql(serve, town):
    table = "{'park': {'park': 2}, 'nowhere': {'park': 1}}"
    formula = f"uniform() + kinds('category', {table}, unknown_kinds='drop')"
    assert serve(town).job("hypotheses", name="x", formula=formula)["error"] is None


def test_the_files_own_paths_work_by_name(serve, town):
    town.write_text(town.read_text() + "\nsights = \"nearby * attraction('pois.csv', weight='views')\"\n")
    client = serve(town)

    def evidence(name, formula):
        ranking = client.result("hypotheses", name=name, formula=formula)["ranking"]
        return {each["hypothesis"]: each["log_evidence"] for each in ranking}

    first = evidence("again", "2 * sights")
    assert first["again"] == pytest.approx(first["sights"])
    assert evidence("nearby", "near(sigma='1km')")["again"] != pytest.approx(first["again"])
    assert (
        "cannot read a file"
        in client.job("hypotheses", name="sights", formula="attraction('pois.csv')")["error"]
    )


def test_each_parameter_that_takes_a_table_is_known():
    """A new belief that reads a file must call its parameter `table` or `path`, or stay out of `CALLS`."""
    for name in CALLS:
        for parameter in inspect.signature(FUNCTIONS[name]).parameters.values():
            takes_a_file = any(word in str(parameter.annotation) for word in ("Table", "PathLike"))
            assert not takes_a_file or parameter.name in ("table", "path"), (name, parameter)


def test_the_manual_lists_the_sql_functions(root):
    manual = (root / "docs" / "explorer.md").read_text(encoding="utf-8")
    assert [name for name in SQL_FUNCTIONS if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "other.example"}, 400),
        ({"origin": "https://other.example"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_another_site_cannot_use_the_api(serve, town, headers, status):
    client = serve(town)
    assert client.get("/api/states", headers=headers).status_code == status
    assert (
        client.post("/api/hypotheses", json={"name": "x", "formula": "near()"}, headers=headers).status_code
        == status
    )
    assert client.delete("/api/hypotheses?name=popular+nearby", headers=headers).status_code == status
    assert len(client.json("hypotheses")) == 4
