"""The pages in Chromium. The fixture fails a test on a console error, or a request that leaves loopback."""

import json
import re
import struct
import threading
import tomllib
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import explored_studies
import numpy as np
import polars as pl
import pytest
from chromium import click_map, drawn, settles
from playwright.sync_api import expect

import trailwise as tw
from trailwise import beliefs as b
from trailwise.engines.progress import open_stages, stage

NARROW = {"viewport": {"width": 375, "height": 700}}


def explored(*arguments, **options):
    return tw.explore(*arguments, **{"base_map": "none", "browser": False, "block": False} | options)


@pytest.fixture
def real(chromium, tmp_path, root, shared):
    """Serves one of the real studies, and gives its address and the study."""
    explorers = []

    def serve(name):
        path = getattr(explored_studies, name)(tmp_path, root, shared)
        explorers.append(explored(path))
        return explorers[-1].url, tw.load_study(path)

    yield serve
    for explorer in explorers:
        explorer.close()


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def items(page, name):
    return page.get_by_role("list", name=name, exact=True).locator("> li")


def legend(page):
    return page.get_by_label("Legend")


def painted(page, title):
    expect(page.locator(".maplibregl-map")).to_have_attribute("data-painted", re.compile(title))


def asked(page, name):
    return parse_qs(urlsplit(page.url).query).get(name, [None])[0]


def ranked(page):
    return items(page, "Hypotheses, best first").locator("strong")


def judge(page, formula, name):
    tab(page, "Hypotheses")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Formula", exact=True).fill(formula)
    page.keyboard.press("Enter")


def first_flow(page, table="Where people go next"):
    return page.get_by_role("table", name=table).locator("tbody tr").first.locator("td")


def spot_of(page, lon, lat):
    """Where a place is in the window."""
    return page.locator(".maplibregl-map").evaluate(
        "(e, place) => [e.map.project(place).x + e.getBoundingClientRect().x, "
        "e.map.project(place).y + e.getBoundingClientRect().y]",
        [lon, lat],
    )


def colour_at(page, lon, lat):
    """What the screen shows at a place."""
    x, y = spot_of(page, lon, lat)
    png = page.screenshot(clip={"x": round(x), "y": round(y), "width": 1, "height": 1})
    start = png.index(b"IDAT")
    (size,) = struct.unpack(">I", png[start - 4 : start])
    # No filter changes the first pixel of a PNG.
    return "#" + zlib.decompressobj().decompress(png[start + 4 : start + 4 + size])[1:4].hex()


def commonest(trails, end, state):
    other = {"source": "target", "target": "source"}[end]
    rows = trails.transitions.filter(pl.col(end) == state).group_by(other).agg(pl.sum("count"))
    ids = trails.states.to_series().to_list()
    return min(rows.iter_rows(), key=lambda row: (-row[1], ids.index(row[0])))


def test_melbourne(page, real):
    url, study = real("melbourne")
    places = {row["poiName"]: row for row in study.trails.states.to_dicts()}
    names = {row["poiID"]: name for name, row in places.items()}
    page.goto(url)
    painted(page, "Visits")
    settles(lambda: "Federation Square" in [each["label"] for each in drawn(page, "names:0")], True)
    for measure in ("Users", "In-degree", "Out-degree", "Points", "poiPopularity", "poiTheme"):
        page.get_by_label("Colour by").select_option(label=measure)
        painted(page, measure)
    expect(legend(page)).to_contain_text("Parks and spaces")

    shrine = places["Shrine of Remembrance"]
    click_map(page, shrine["poiLon"], shrine["poiLat"])
    expect(page.get_by_role("heading", name="Shrine of Remembrance")).to_be_visible()
    page.get_by_role("combobox", name="Find a state").fill("federation")
    page.get_by_role("option", name="Federation Square").click()
    square = places["Federation Square"]["poiID"]
    target, count = commonest(study.trails, "source", square)
    expect(first_flow(page)).to_have_text([names[target], str(count), "19.3", "+30.7"])
    drawn(page, "lines:1", at_least=10)
    page.get_by_label("Came from", exact=True).check()
    _, count = commonest(study.trails, "target", square)
    expect(first_flow(page, "Where people came from").nth(1)).to_have_text(str(count))
    page.get_by_label("Expected by").select_option("sights first")
    page.get_by_label("Expected", exact=True).check()
    painted(page, "Expected by .sights first")
    page.get_by_label("Difference").check()
    painted(page, "Observed minus expected")
    page.reload()
    painted(page, "Observed minus expected by .sights first")
    expect(page.get_by_label("Came from", exact=True)).to_be_checked()

    judge(page, "nearby * target('poiPopularty')", "mine")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'poiPopularity'?")
    judge(page, "nearby * popular ** 0.5", "mine")
    mine = study.hypotheses["nearby"] * study.hypotheses["popular"] ** 0.5
    due = tw.compare(study.trails, {**study.hypotheses, "mine": mine})
    expect(ranked(page)).to_have_text(due.ranking["hypothesis"].to_list())
    expect(page.locator(".chart-key")).to_contain_text("mine")
    painted(page, "Log Bayes factor")
    page.get_by_label("Against").select_option("popular")
    expect(page.get_by_text(due.explain("mine", "popular").finding)).to_be_visible()
    button(page, "Edit mine").click()
    expect(page.get_by_label("Formula", exact=True)).to_have_value("nearby * popular ** 0.5")

    tab(page, "Filter")
    page.get_by_label("Or pick by attribute").select_option("weekday")
    items(page, "Values").filter(has_text=re.compile("^7")).get_by_role("button").click()
    kept = study.trails.filter("weekday = 7").summary.transitions
    expect(page.get_by_text(f"{kept:,} transitions (")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download study").click()
    text = download.value.path().read_text(encoding="utf-8")
    assert "# a row is a photo" in text
    assert tomllib.loads(text)["prepare"] == [{"filter": "weekday = 7"}]
    assert "mine" in tomllib.loads(text)["hypotheses"]
    page.go_back()
    expect(page.get_by_text("2,563 transitions ·")).to_be_visible()

    tab(page, "Context")
    page.get_by_label("Layer").select_option("Sights")
    settles(lambda: len({each["radius"] for each in drawn(page, "pois:0", at_least=50)}) > 20, True)
    page.get_by_label("User", exact=True).fill("49503207397@N01")
    expect(items(page, "Trails").first).to_contain_text("49503207397@N01")
    page.get_by_label("User", exact=True).fill("")
    expect(items(page, "Trails")).to_have_count(5)
    items(page, "Trails").first.get_by_role("button").click()
    drawn(page, "trail:1", at_least=5)
    page.get_by_placeholder(re.compile("A point.s id")).fill("2104214833")
    page.keyboard.press("Enter")
    link = "https://www.flickr.com/photos/49503207397@N01/2104214833"
    expect(page.get_by_role("link", name="Open the picture")).to_have_attribute("href", link)
    expect(items(page, "Points found")).to_contain_text("Institutions")

    page.get_by_label("Space", exact=True).select_option("by poiTheme")
    expect(page.get_by_role("group", name="Graph of the states").get_by_role("button")).to_have_count(9)
    tab(page, "Hypotheses")
    expect(page.get_by_text("Hypothesis 'popular':")).to_be_visible()


def test_new_york(page, real):
    url, study = real("new_york")
    zones = {row["zone"]: row for row in study.trails.states.to_dicts()}
    airport = zones["JFK Airport"]["lon"], zones["JFK Airport"]["lat"]
    page.goto(f"{url}/?names=off")
    page.get_by_label("Opacity").fill("100")
    page.get_by_label("Classes").select_option("own")
    page.get_by_label("Breaks").fill("10, 100")
    expect(legend(page).get_by_role("listitem")).to_have_text(
        [re.compile("^100 to"), "10 to 99", "1 to 9", "none"]
    )
    for ramp, darkest in (("blues", "#08306b"), ("oranges", "#7f2704")):
        page.get_by_label(ramp).check()
        settles(lambda: colour_at(page, *airport), darkest)
    page.get_by_label("Draw the commonest transitions").check()
    drawn(page, "lines:1", at_least=40)

    click_map(page, *airport)
    expect(page.get_by_role("heading", name="JFK Airport")).to_be_visible()
    _, count = commonest(study.trails, "source", zones["JFK Airport"]["LocationID"])
    expect(first_flow(page).nth(1)).to_have_text(str(count))
    judge(page, "decay(scale=between('500m', '20km'))", "fitted")
    expect(items(page, "Hypotheses, best first").filter(has_text="fitted")).to_contain_text("scale")
    painted(page, "Log Bayes factor")
    button(page, "Remove fitted").click()
    expect(ranked(page)).to_have_count(4)

    tab(page, "Filter")
    page.get_by_label("Condition").fill("colour = 'green'")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean 'color'?")
    button(page, "Find subgroups").click()
    found = study.subgroups()
    expect(items(page, "Subgroups found").locator("code")).to_have_text(found.table["description"].to_list())
    items(page, "Subgroups found").first.get_by_role("button").click()
    painted(page, "Arrivals minus the usual")
    most = study.trails.states.filter(LocationID=found.explain(0).targets["target"][0])["zone"][0]
    expect(items(page, "Largest differences").first).to_contain_text(most)
    items(page, "Largest differences").first.get_by_role("button").click()
    expect(page.get_by_label("Expected by").locator("option:checked")).to_have_text("Everyone, unfiltered")
    button(page, "Remove the filter").click()
    button(page, "Deselect the state").click()

    tab(page, "Context")
    button(page, "Show all states").click()
    button(page, "Draw a box").click()
    expect(page.locator(".drawing")).to_be_visible()
    x, y = spot_of(page, *airport)
    page.mouse.move(x - 8, y - 8)
    page.mouse.down()
    page.mouse.move(x + 8, y + 8)
    page.mouse.up()
    # 137 rides leave the airport, and 10 stay in its zone.
    expect(page.get_by_text("147 points.")).to_be_visible()
    drawn(page, "points:0")
    items(page, "Points found").first.get_by_role("button").click()
    expect(items(page, "Points found").first).to_contain_text("fare_amount")
    page.get_by_label("Graph", exact=True).check()
    expect(page.get_by_role("group", name="Graph of the states")).to_contain_text("Midtown")


def reach(page, target):
    """Press Tab until the focus is on the target."""
    expect(target).to_be_visible()
    for _ in range(200):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("the keyboard cannot reach it")


def test_wikispeedia_by_keyboard(page, real):
    url, study = real("wikispeedia")
    keys = page.keyboard
    page.goto(url)
    reach(
        page,
        page.get_by_role("group", name="Graph of the states").get_by_role(
            "button", name="Europe", exact=True
        ),
    )
    keys.press("Enter")
    expect(page.get_by_role("group", name="Graph around Europe")).to_be_visible()
    keys.press("Escape")
    expect(page.get_by_role("group", name="Graph of the states")).to_be_visible()

    reach(page, page.get_by_role("combobox", name="Find a state"))
    keys.type("são paulo")
    keys.press("Enter")
    target, count = commonest(study.trails, "source", "S%C3%A3o_Paulo")
    expect(first_flow(page).first).to_have_text(target)
    expect(first_flow(page).nth(1)).to_have_text(str(count))
    reach(page, page.get_by_role("tab", name="Colours"))
    keys.press("ArrowRight")
    reach(page, page.get_by_label("Formula", exact=True))
    keys.type("linked * (uniform() + 3 * same('subject'))")
    keys.press("Enter")
    expect(ranked(page)).to_have_count(4)
    expect(legend(page)).to_contain_text("idea1 wins")
    reach(page, items(page, "Where idea1 wins").first.get_by_role("button"))
    keys.press("Enter")
    reach(page, page.get_by_label("Observed", exact=True))
    keys.press("ArrowLeft")
    expect(legend(page)).to_contain_text(re.compile("minus expected by .idea1"))
    keys.press("Escape")

    reach(page, page.get_by_role("tab", name="Hypotheses"))
    keys.press("ArrowRight")
    reach(page, page.get_by_label("Condition"))
    keys.type("clicks <= 4")
    keys.press("Enter")
    expect(
        page.get_by_text(f"{study.trails.filter('clicks <= 4').summary.transitions:,} transitions")
    ).to_be_visible()
    expect(items(page, "Largest differences")).to_have_count(8)
    keys.press("Shift+Tab")
    keys.press("ArrowRight")
    reach(page, items(page, "Trails").first.get_by_role("button"))
    keys.press("Enter")
    expect(page.get_by_role("group", name="Graph of the trail").get_by_role("button")).to_have_count(5)


@pytest.mark.parametrize("name", ["melbourne", "new_york", "wikispeedia"])
def test_a_narrow_window(browse, real, name):
    page = browse(**NARROW)
    page.goto(real(name)[0])
    items(page, "Highest states").first.get_by_role("button").click()
    expect(first_flow(page)).to_have_count(4)
    expect(page.get_by_role("main")).to_be_in_viewport()
    for title, last in (
        ("Hypotheses", ".chart"),
        ("Filter", ".bars"),
        ("Context", ".cards"),
        ("Colours", ".ramps"),
    ):
        tab(page, title)
        expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= NARROW["viewport"]["width"]


class NoTiles(BaseHTTPRequestHandler):
    def do_GET(self):
        source = {
            "type": "raster",
            "tiles": [f"http://127.0.0.1:{self.server.server_port}/{{z}}/{{x}}/{{y}}"],
        }
        style = {
            "version": 8,
            "sources": {"tiles": source},
            "layers": [{"id": "t", "type": "raster", "source": "tiles"}],
        }
        self.send_response(200 if self.path == "/style.json" else 503)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(json.dumps(style).encode())

    def log_message(self, *_):
        pass


def test_grid_sizes_where_the_tiles_fail(page, tmp_path, expected_errors):
    expected_errors.append("status of 503")
    with ThreadingHTTPServer(("127.0.0.1", 0), NoTiles) as tiles:
        threading.Thread(target=tiles.serve_forever, args=[0.01], daemon=True).start()
        style = f"http://127.0.0.1:{tiles.server_port}/style.json"
        with explored(explored_studies.photos(tmp_path), base_map=style) as explorer:
            with page.expect_response(lambda response: response.status == 503):
                page.goto(f"{explorer.url}/?at=14/52.516/13.378")
            for size in ("200m", "1km"):
                page.get_by_label("Space", exact=True).select_option(f"Grid('{size}')")
                painted(page, "Visits")
                reach(page, page.locator(".maplibregl-canvas"))
                page.keyboard.press("Enter")
                _, cell = tw.geo.Grid(size).locate(np.array([52.516]), np.array([13.378]), neighbours=False)
                expect(page.get_by_role("heading", name=cell.item(0, 0))).to_be_visible()
            assert asked(page, "space") == "Grid('1km')"
            tab(page, "Context")
            button(page, "In the visible area").click()
            drawn(page, "points:0", at_least=100)
            page.close()
        tiles.shutdown()


def test_names_stay_text_and_a_slow_formula_is_cancelled(page):
    name, note = '<img src=x onerror="window.ran=1">/..', "<script>window.ran=1</script>"
    states = {"id": [name, "..", "c"], "note": [note, "javascript:window.ran=1", note]}
    ended = threading.Event()

    def weigh(_, target):
        # Only the job is slow, and not what the page asks of `own` meanwhile.
        if any(each.label == "slow" for each in open_stages()):
            try:
                while True:
                    with stage("Pondering"):
                        ended.wait(0.01)
            finally:
                ended.set()
        return np.ones(len(target))

    trails = tw.Trails.from_sequences([[name, "..", "c", name]] * 3, states=states)
    with explored(trails, {"own": b.function(weigh), note: b.same("note")}) as explorer:
        page.goto(f"{explorer.url}/?measure=note&tab=hypotheses")
        expect(legend(page)).to_contain_text(note)
        expect(ranked(page).filter(has_text=note)).to_have_count(1)
        judge(page, "own ** 2", "slow")
        expect(page.get_by_role("status").filter(has_text="Pondering")).to_be_visible()
        button(page, name).click()
        expect(page.get_by_role("heading", name=name)).to_be_visible()
        first_flow(page).get_by_role("button").click()
        page.get_by_text(re.compile("This state.s columns")).click()
        expect(page.get_by_role("complementary", name="Selected state")).to_contain_text(
            "javascript:window.ran=1"
        )
        assert not ended.is_set()
        button(page, "Cancel").click()
        expect(page.get_by_text("Cancelled.")).to_be_visible()
        assert ended.wait(30)
        assert list(explorer.hypotheses) == ["own", note]
        assert page.evaluate(
            "[window.ran, document.querySelectorAll('a[href^=java], img[src=x]').length]"
        ) == [None, 0]
        page.close()


def test_a_stale_link_an_early_question_and_a_slow_filter(page, town, slow_filter, expected_errors):
    expected_errors.append("status of 404")
    with explored(town) as explorer:
        page.set_viewport_size({"width": 900, "height": 800})
        page.goto(f"{explorer.url}/?state=gone&tab=hypotheses")
        expect(page.get_by_text("There is no state 'gone'")).to_be_visible()
        painted(page, "Visits")
        expect(ranked(page)).to_have_count(5)
        drawn(page, "names:0")

        # The list is asked for when the button goes down, and not again.
        questions = []
        page.on("request", lambda request: "/api/flows" in request.url and questions.append(request.url))
        square = tw.load_study(town).trails.states.filter(name="Market Square")
        page.mouse.move(*spot_of(page, square["lon"][0], square["lat"][0]))
        with page.expect_response(re.compile("/api/flows")):
            page.mouse.down()
        page.mouse.up()
        expect(page.get_by_role("heading", name="Market Square")).to_be_visible()
        expect(page.get_by_role("table").locator("tbody tr").nth(6)).to_be_in_viewport()
        assert len(questions) == 1

        tab(page, "Filter")
        page.get_by_label("Condition").fill(slow_filter.condition)
        page.keyboard.press("Enter")
        expect(button(page, "Cancel")).to_be_visible()
        assert slow_filter.began.wait(30)
        button(page, "Cancel").click()
        expect(page.get_by_text("Cancelled.")).to_be_visible()
        assert slow_filter.ended.wait(30)
        assert asked(page, "filter") is None
        page.close()


def test_the_map_owns_up_to_states_without_a_place(page):
    states = {"id": ["a", "b", "c"], "lat": [52.5, 52.6, None], "lon": [13.4, 13.5, None]}
    with explored(tw.Trails.from_sequences([["a", "b", "c", "a"]], states=states)) as explorer:
        page.goto(f"{explorer.url}/?state=c")
        expect(page.get_by_text("Not on the map: 1 state without a place.")).to_be_visible()
        expect(first_flow(page).first).to_have_text("a")
        page.close()


def test_the_graph_tells_what_keeps_the_states_off_the_map(page):
    states = {"id": ["a", "b"], "lat": [144.9, 145.0], "lon": [-37.8, -37.9]}
    with explored(tw.Trails.from_sequences([["a", "b", "a"]], states=states)) as explorer:
        page.goto(explorer.url)
        expect(page.get_by_text("There is no map.")).to_contain_text("Are the columns lat and lon swapped?")
        page.close()


def test_an_edit_in_another_tab_shows_on_return(browse, town):
    with explored(town) as explorer:
        pages = first, second = browse(), browse()
        for page in pages:
            page.goto(f"{explorer.url}/?tab=hypotheses&figure=graph")
            expect(ranked(page)).to_have_count(5)
        judge(second, "near(sigma='2km')", "far")
        expect(ranked(second)).to_have_count(6)
        first.evaluate("dispatchEvent(new Event('focus'))")
        expect(ranked(first)).to_have_text(ranked(second).all_text_contents())
        for page in pages:
            page.close()
