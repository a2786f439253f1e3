import pytest

from trailwise.errors import InputError
from trailwise.web import Site


def allowed(site):
    rules = dict(rule.split(" ", 1) for rule in site.content_security_policy.split("; "))
    return rules["connect-src"].split()


def test_the_default_base_map_is_the_only_other_host():
    assert Site().style_url.startswith("https://tiles.openfreemap.org/")
    assert allowed(Site()) == ["'self'", "https://tiles.openfreemap.org"]


@pytest.mark.parametrize("word", ["none", "None", " NONE "])
def test_without_a_base_map_no_other_host_is_allowed(word):
    site = Site(base_map=word, tile_hosts=["tiles.example.org"])
    assert (site.style_url, allowed(site)) == (None, ["'self'"])


def test_a_style_allows_its_host_and_its_tile_hosts_but_not_its_key():
    site = Site(base_map="http://localhost:8080/Style.json?key=A;b", tile_hosts=["tiles.example.org"])
    assert site.style_url == "http://localhost:8080/Style.json?key=A;b"
    assert allowed(site) == ["'self'", "http://localhost:8080", "https://tiles.example.org"]


@pytest.mark.parametrize(
    "settings",
    [
        {"base_map": "positron"},
        {"base_map": "file:///style.json"},
        {"base_map": "https://a.example; script-src *"},
        {"tile_hosts": ["a.example 'unsafe-inline'"]},
        {"public_names": ["*"]},
        {"public_names": [""]},
    ],
)
def test_a_bad_setting_is_refused_at_once(settings):
    with pytest.raises(InputError, match="but must be"):
        Site(**settings)
