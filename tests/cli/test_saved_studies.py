"""Study files as people save and type them."""

import pytest


@pytest.mark.parametrize("name", ["STUDY.TOML", "study.toml.txt", "study.txt", "study"])
def test_any_ending_a_byte_order_mark_and_crlf(run, folder, name):
    expected = run("compare study.toml").out
    (folder / name).write_text((folder / "study.toml").read_text().lstrip(), "utf-8-sig", newline="\r\n")
    assert run(f"compare {name}").out == expected != ""


@pytest.mark.parametrize("path", [r"'data\trips.csv'", r'"data\\trips.csv"', r"'.\data\*.csv'"])
def test_a_path_from_windows(run, folder, path):
    expected = run("compare study.toml").out
    (folder / "data").mkdir()
    (folder / "log.csv").rename("data/trips.csv")
    (folder / "study.toml").write_text((folder / "study.toml").read_text().replace('"log.csv"', path))
    assert run("compare study.toml").out == expected != ""


@pytest.mark.parametrize(
    ("clean", "typed", "cause"),
    [
        ("log.csv", r"data\trips.csv", "forward slashes"),
        ("log.csv", r"C:\Users\log.csv", "forward slashes"),
        ("target('views')", r"links('C:\\Users\\links.csv')", "forward slashes"),
        ('"log.csv"', "\u201clog.csv\u201d", "curly quotes"),
        ("'views'", "\u2018views\u2019", "curly quotes"),
        ("[trails]", "```toml\n[trails]", "backticks"),
        ("[trails]", "[Trails]", "Write 'trails'"),
        ("states", "Max-Gap", "Write 'max_gap'"),
    ],
)
def test_what_toml_forbids_is_named(run, folder, clean, typed, cause):
    text = (folder / "study.toml").read_text().replace(clean, typed)
    (folder / "study.toml").write_text(text, "utf-8")
    outcome = run("compare study.toml")
    assert outcome.status == 2
    assert cause in outcome.err
