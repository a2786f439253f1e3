"""Sessions, coverage, statistics, dashboards and files."""

import csv
import io
import re
import time
import zipfile

from chromium import drawn, press, settles
from playwright.sync_api import expect

DAY = 86_400_000
GPX = b"""<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="49.79" lon="9.93"><time>2024-05-01T10:00:00Z</time></trkpt>
<trkpt lat="49.80" lon="9.94"><time>2024-05-01T10:01:00Z</time></trkpt>
</trkseg></trk></gpx>"""


def figures(page):
    return page.locator(".figures dd")


def read_off(page, chart, *keys):
    for key in keys:
        page.get_by_role("img", name=chart).press(key)
    return page.get_by_role("tooltip")


def test_a_sessions_chart_and_track_share_a_cursor(platform, page):
    platform.walk([50, 60, 70, 80])
    platform.walk([40], start=platform.START + DAY)
    platform.visit(page, "sessions")
    expect(page.locator("tbody td:nth-child(5)")).to_have_text(["1", "4"])
    page.get_by_role("link", name="1 May 2024").click()
    drawn(page, "track:0", 4)

    expect(read_off(page, "noise over the session", "Home", "ArrowRight")).to_contain_text(
        "10:00:10noise (dB)60"
    )
    mark = "document.querySelector('.maplibregl-map').map.getSource('mark').getData()"
    settles(lambda: page.evaluate(mark).get("geometry", {}).get("coordinates"), [9.931, 49.79])
    holder = page.locator(".maplibregl-map")
    holder.hover(position=holder.evaluate("(element) => ({ ...element.map.project([9.932, 49.79]) })"))
    expect(page.get_by_role("tooltip")).to_have_text("10:00:20 · 70 dB")
    expect(read_off(page, "noise over the session", "ArrowRight")).to_contain_text("noise (dB)80")

    page.get_by_text("Correct this session").click()
    page.get_by_label("Add to noise (dB)").fill("-3")
    press(page, "Save correction")
    expect(page.get_by_text("Shifted noise by")).to_be_visible()
    assert [each["channels"]["noise"] for each in platform.points()] == [47, 57, 67, 77, 40]


def test_statistics_and_coverage_are_for_all_and_for_one(platform, browse):
    platform.join("ben")
    platform.walk([50, 60, 70])
    platform.walk([80, 90], user="ben", start=platform.START + 2 * DAY + 3_600_000)
    page = platform.visit(browse(timezone_id="Asia/Tokyo"), "statistics")
    expect(figures(page)).to_have_text(["5", "2", "2", "2"])
    expect(read_off(page, "Points per day", "Home", "ArrowRight")).to_have_text("2 May 2024Points0")
    expect(read_off(page, "Points by hour", "End", *["ArrowLeft"] * 4)).to_have_text("19:00Points3")

    page.get_by_role("link", name="ben").click()
    expect(figures(page)).to_have_text(["2", "1", "1", "1"])
    page.get_by_role("link", name="Their coverage").click()
    page.get_by_label("Cell size").select_option("20")
    expect(figures(page)).to_have_text(["2", re.compile("km²"), "0%", "1"])
    page.get_by_label("Contributor").select_option(label="Everyone")
    expect(figures(page)).to_have_text(["3", "0.00183 km²", "66.7%", "1.67"])
    expect(read_off(page, "Cells covered so far", "End")).to_contain_text("Cells3")
    assert {each["value"] for each in drawn(page, "covered:0", 2)} <= {1, 2}


def test_a_dashboard_is_saved_follows_live_and_shows_a_widget_alone(platform, page, browse):
    now = round(time.time() * 1000)
    platform.open_feed()
    platform.walk([50, 60], start=now - 60_000)
    platform.visit(page, "dashboards")
    press(page, "New dashboard")
    page.get_by_label("Name", exact=True).fill("Town hall")
    page.get_by_label("Share it").check()
    press(page, "Create dashboard")
    for kind in ("Live value", "History"):
        press(page, "New widget")
        page.get_by_role("radio", name=kind).check()
        expect(page.get_by_label("Channel")).to_have_value("noise")
        page.get_by_label("Title").fill(f"{kind} of noise")
        press(page, "Add widget")
    press(page, "Move up")
    titles = page.get_by_role("heading", level=2)
    expect(titles).to_have_text(["History of noise", "Live value of noise"])

    wall = platform.visit(browse(), "dashboards", None)
    wall.get_by_role("link", name="Town hall").click()
    history = wall.get_by_role("region", name="History of noise")
    history.get_by_role("img").press("Home")
    expect(wall.get_by_role("tooltip")).to_contain_text("noise50")
    chart = history.locator(".u-over")
    chart.drag_to(chart, target_position={"x": chart.bounding_box()["width"] - 1, "y": 20}, steps=3)
    expect(history.get_by_role("button", name="Zoom out")).to_be_visible()
    expect(wall.get_by_role("button", name="Remove")).to_have_count(0)
    wall.get_by_role("region", name="Live value of noise").get_by_role("link", name="Show alone").click()
    wall.reload()
    expect(wall.locator(".reading")).to_have_text("60 dB")
    expect(wall.get_by_role("navigation")).to_have_count(0)
    expect(wall.get_by_role("heading")).to_have_text(["Live value of noise"])
    platform.walk([72.5], start=now)
    expect(wall.locator(".reading")).to_have_text("72.5 dB")


def test_files_go_in_and_come_out(platform, page, expected_errors):
    expected_errors.append("status of 400")
    platform.send([{"time": platform.START, "level": "very loud"}])
    platform.visit(page, "data")
    expect(page.get_by_role("region", name="Unusable records")).to_contain_text("very loud")
    with zipfile.ZipFile(export := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("activities/walk.gpx", "__MACOSX/activities/._walk.gpx", "messages.csv"):
            archive.writestr(name, GPX)
    files = {"notes.txt": b"no track", "walk.gpx": GPX, "export.zip": export.getvalue()}
    page.get_by_label("Files", exact=True).set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    )
    expect(page.get_by_role("list", name="Imported files").get_by_role("listitem")).to_have_text(
        [re.compile("^notes.txt.*GPX"), "walk.gpx2 points", "walk.gpx2 points"]
    )
    assert len(platform.points()) == 2
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    rows = csv.DictReader(download.value.path().read_text().splitlines())
    assert (download.value.suggested_filename, [row["lon"] for row in rows]) == ("city.csv", ["9.93", "9.94"])


def test_a_wrong_clock_is_counted_but_stretches_no_chart(platform, page):
    platform.walk([90], start=platform.START + 20_000 * DAY, lat=49.8)
    platform.visit(page, "coverage")
    expect(figures(page).first).to_have_text("1")
    platform.walk([50, 60])
    platform.visit(page, "statistics")
    expect(figures(page).first).to_have_text("3")
    expect(page.get_by_text("The charts leave out 1 point dated in the future")).to_be_visible()
    expect(read_off(page, "Points per day", "End")).to_have_text("1 May 2024Points2")
