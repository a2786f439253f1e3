"""The manual's examples run, print what it shows, and its links lead somewhere."""

import re
import tomllib
from operator import attrgetter
from types import SimpleNamespace

import pytest
from manual import BLOCK, PAGES, ROOT, blocks, run_block
from spark_results import need_java

import trailwise as tw
from trailwise.study.demo import write_demo


def has_examples(page):
    return any(language in ("python", "bash") for _, language, _ in blocks(page))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    if page.name == "spark.md":
        need_java()
    write_demo(tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for mark, language, code in blocks(page):
        if mark == "output":
            assert " ".join(code.split()) in " ".join(capsys.readouterr().out.split())
        else:
            run_block(mark, language, code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_manual_lists_every_example():
    page = (ROOT / "docs/examples.md").read_text(encoding="utf-8")
    studies = {path.stem for path in ROOT.glob("examples/*.*")}
    assert studies == set(re.findall(r"examples/(\w+)\.", page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_names_exist(page):
    for name in set(re.findall(r"(?<![\w./])(?:tw|b)(?:\.\w+)+", page.read_text(encoding="utf-8"))):
        attrgetter(name)(SimpleNamespace(tw=tw, b=tw.beliefs))


def test_the_formulas_of_the_thesis_are_well_formed(tmp_path):
    page = (ROOT / "docs/thesis.md").read_text(encoding="utf-8")
    table = page.partition("| Formula |")[2].partition("\n\n")[0]
    formulas = re.findall(r"`(.+?)`", table)
    hypotheses = [f'h{number} = "{formula}"' for number, formula in enumerate(formulas)]
    write_demo(tmp_path)
    for name in ("links.csv", "city.osm.pbf"):
        (tmp_path / name).touch()
    study = tmp_path / "thesis.toml"
    study.write_text(
        "\n".join(['trails = { events = "visits.csv", state = "poi" }', "[hypotheses]", *hypotheses])
    )
    assert len(tw.load_study(study).hypotheses) == len(formulas) > 15


def test_the_citation_is_of_this_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
