import re

from chromium import click_map, drawn, settles
from playwright.sync_api import expect

from trailwise.sensing.views import catch_up


def in_view(page, count):
    expect(page.get_by_text(re.compile(rf"^{count:,} points? in view$"))).to_be_visible()


def fact(place, name):
    return place.locator("dl > div").filter(has=place.page.get_by_text(name, exact=True)).locator("dd")


def test_each_view_draws_all_points_and_survives_a_reload(platform, page):
    platform.walk([50, 60, 70, 80])
    platform.send([{"time": platform.START + 3_600_000, "lat": 49.79, "lon": 9.93, "level": 52}])
    platform.visit(page, "map")
    in_view(page, 5)
    settles(lambda: sorted(each["count"] for each in drawn(page, "clusters:0")), [1, 1, 1, 2])
    expect(page.get_by_role("figure", name="Legend")).to_contain_text("Mean noise (dB)")

    page.get_by_role("radio", name="Clusters").press("ArrowRight")
    settles(lambda: len({each["color"] for each in drawn(page, "grid:0")}), 4)
    page.get_by_label("Channel").select_option(label="Count all points")
    expect(page.get_by_role("figure", name="Legend")).to_have_text("Points21")

    page.get_by_role("radio", name="Heat map").check()
    page.reload()
    expect(page.get_by_role("radio", name="Heat map")).to_be_checked()
    expect(page.get_by_role("figure", name="Legend")).to_contain_text("Many")
    heat = "document.querySelector('.maplibregl-map').map.getSource('density')?.getData()"
    settles(lambda: len((page.evaluate(heat) or {}).get("features", [])), 4)


def test_the_heat_map_colours_a_place_by_its_value_and_not_by_its_count(platform, page):
    platform.send([{"time": platform.START + at, "lat": 49.79, "lon": 9.93, "level": 40} for at in range(50)])
    platform.send([{"time": platform.START + 99, "lat": 49.79, "lon": 9.94, "level": 80}])
    platform.visit(page, "map", view="heat")
    drawn(page, "heat:0", 2)
    expect(page.get_by_role("figure", name="Legend")).to_contain_text("Mean noise (dB)")
    quiet, loud = page.evaluate("""() => {
        const { canvas } = document.querySelector(".maplibregl-map").map.getSource("surface");
        const colour = (x) => [...canvas.getContext("2d").getImageData(x, 10, 1, 1).data];
        return [colour(10), colour(canvas.width - 10)];
    }""")
    assert quiet[3] == loud[3] == 255
    assert sum(quiet[:3]) > 2 * sum(loud[:3]), "the palette darkens with the value"


def test_tags_times_and_contributors_filter_the_map(platform, page):
    platform.join("ben")
    platform.walk([50, 60, 70], tags=["birds"])
    platform.walk([80, 90], user="ben", start=platform.START + 86_400_000, lat=49.791, tags=["traffic"])
    platform.visit(page, "map")
    in_view(page, 5)
    page.get_by_role("button", name="traffic").click()
    in_view(page, 2)
    page.get_by_role("button", name="traffic").click()
    page.get_by_label("Contributor").select_option(label="Only me")
    in_view(page, 3)
    expect(page.get_by_role("button", name="traffic")).to_be_hidden()
    page.get_by_label("Contributor").select_option(label="Everyone")
    page.get_by_label("Time").select_option("custom")
    page.get_by_label("From", exact=True).fill("2024-05-02T00:00")
    in_view(page, 2)
    page.get_by_label("Time").select_option(label="Last hour")
    in_view(page, 0)


def test_the_map_fills_live_and_empties_when_access_ends(platform, page, expected_errors):
    platform.join("ben", "reader")
    platform.visit(page, "map", "ben")
    expect(page.get_by_text("No points yet")).to_be_visible()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    platform.walk([50, 60, 70])
    in_view(page, 3)
    platform.walk([55, 65], start=platform.START + 60_000)
    in_view(page, 5)

    expected_errors.append("status of 404")
    platform.call("DELETE", "/feeds/city/members/ben")
    expect(page.get_by_text("You cannot read the feed “city”")).to_be_visible()
    expect(page.locator("canvas")).to_have_count(0)


def test_a_point_is_tagged_and_corrected_and_keeps_its_history(platform, page):
    platform.walk([50, 60, 70])
    platform.visit(page, "map")
    drawn(page, "clusters:0", 3)
    click_map(page, 9.931, 49.79)
    details = page.get_by_role("complementary", name="Details")
    details.get_by_role("button", name="60 dB").click()
    expect(fact(details, "Place")).to_have_text("49.79000, 9.93100")

    details.get_by_label("New tags").fill("Tram, bell")
    details.get_by_label("New tags").press("Enter")
    expect(page.get_by_role("region", name="Tags", exact=True)).to_contain_text("tram")
    details.get_by_role("button", name="Remove the tag bell").click()
    expect(details.get_by_text("Removed the tag bell")).to_be_visible()
    details.get_by_text("Correct this point").click()
    details.get_by_label("Right value").fill("57.5")
    details.get_by_label("Reason").fill("Wind on the microphone")
    details.get_by_role("button", name="Save correction").click()

    expect(fact(details, "noise")).to_have_text("60 dB 57.5 dB")
    expect(details.get_by_role("region", name="History").get_by_role("listitem")).to_have_text(
        [
            re.compile("^Set noise to 57.5Wind on the microphoneada"),
            re.compile("^Removed"),
            re.compile("^Tagged"),
        ]
    )
    assert [(each["channels"]["noise"], each["tags"]) for each in platform.points()][1] == (57.5, ["tram"])


def test_a_visitor_reaches_points_by_keyboard_and_sees_no_name(platform, page):
    platform.open_feed()
    platform.walk([50, 60])
    platform.visit(page, "map", None)
    in_view(page, 2)
    page.get_by_role("button", name="List points in view").press("Enter")
    details = page.get_by_role("complementary", name="Details")
    expect(details.get_by_role("listitem")).to_have_count(2)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(fact(details, "noise")).to_have_text("60 dB")
    expect(fact(details, "Contributor")).to_contain_text("person ")
    expect(details.get_by_text("Correct this point")).to_be_hidden()
    page.go_back()
    expect(details.get_by_role("listitem")).to_have_count(2)


def test_real_noise_walks_go_in_and_show_on_the_map(platform, page, shared):
    files = sorted((shared / "data/noise/lyon").glob("*_*.*"))
    platform.visit(page, "data")
    page.get_by_label("Files", exact=True).set_input_files(files)
    expect(page.get_by_text("91 files imported.")).to_be_visible(timeout=180_000)
    catch_up(platform.db)
    assert platform.call("GET", "/feeds/city/statistics")["sources"] == 44
    page.get_by_role("link", name="See them on the map").click()

    # The map opens on Lyon, and leaves out the walks that are 50 km away.
    expect(page.get_by_text(re.compile(r"^46,\d+ points in view$"))).to_be_visible()
    expect(page.get_by_role("button", name="footsteps")).to_be_visible()
    page.get_by_role("button", name="Zoom to all").click()
    placed = 48_467 - 132
    in_view(page, placed)
    # A circle that lies on the edge of two tiles is found in both.
    settles(
        lambda: sum({each["index"]: each["count"] for each in drawn(page, "clusters:0")}.values()), placed
    )
    expect(page.get_by_label("Channel")).to_have_value("noise")
