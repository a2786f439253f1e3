"""The manual's examples run, print what it shows, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from spark_results import need_java

from trailwise.cli.app import main
from trailwise.study.demo import write_demo

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- (output|file: \S+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def has_examples(page):
    return any(language in ("python", "bash") for _, language, _ in blocks(page))


def run_command(line):
    words = shlex.split(line, comments=True)
    if words[:1] == ["trailwise"]:
        with pytest.raises(SystemExit) as ended:
            main(words[1 : words.index(">")] if ">" in words else words[1:])
        assert not ended.value.code, line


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
        elif mark:
            Path(mark.removeprefix("file: ")).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, f"{page.name}: {code.splitlines()[0]}", "exec"), names)
        elif language == "bash":
            for line in code.replace("\\\n", " ").splitlines():
                run_command(line)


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
