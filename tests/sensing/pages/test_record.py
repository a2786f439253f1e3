import math
import re
import struct
import wave

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
HERE = {"latitude": 49.79, "longitude": 9.93, "accuracy": 12}
OFFLINE = "ERR_INTERNET_DISCONNECTED|ERR_FAILED"


@pytest.fixture(scope="module")
def chromium_arguments(tmp_path_factory):
    """The microphone hears 500 Hz at 30 dB below full scale. That is 110 - 30 - 3.2 dB(A)."""
    path = tmp_path_factory.mktemp("sound") / "tone.wav"
    peak = 32768 * math.sqrt(2) * 10 ** (-30 / 20)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 48000, 0, "NONE", ""))
        period = b"".join(
            struct.pack("<h", round(peak * math.sin(math.tau * step / 96))) for step in range(96)
        )
        file.writeframes(period * 500 * 20)
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={path}"]


@pytest.fixture
def phone(browse):
    return browse(**PHONE, geolocation=HERE, permissions=["microphone", "geolocation"])


def measure(page):
    page.get_by_role("button", name="Measure for 5 seconds").tap()
    expect(page.get_by_text("Uncalibrated", exact=True)).to_be_visible()


def save(page):
    page.get_by_role("button", name="Save", exact=True).tap()


def states(page):
    return page.get_by_role("region", name="Your measurements").locator(".badge")


def test_a_volunteer_measures_without_an_account_and_claims_it_later(platform, phone):
    platform.open_feed()
    page = platform.visit(phone, "record", None)
    page.get_by_label("Your guess").fill("60")
    measure(page)
    expect(page.get_by_text("You guessed 60 dB")).to_be_visible()
    page.get_by_role("link", name="Claim or erase it later").tap()
    expect(page.get_by_role("heading", name="Account")).to_be_visible()
    page.go_back()
    page.get_by_role("group", name="How do you like it?").get_by_role("radio", name="4").check()
    for _ in range(2):
        page.get_by_role("group", name="Who is around?").get_by_role("radio", name="2").tap()
    page.get_by_label("Tags").fill("a long story " * 9)
    save(page)
    expect(page.get_by_role("alert")).to_contain_text("A tag may have 100 characters")
    page.get_by_label("Tags").fill("Tram\u200f")
    page.get_by_role("button", name="birds").tap()
    save(page)
    expect(states(page)).to_have_text(["Sent"])

    (point,) = platform.points()
    channels = point["channels"]
    # A busy machine drops some of the fake sound, which lowers the mean. The loudest slice stays true.
    assert channels["noise.max"] == pytest.approx(76.8, abs=0.5)
    assert 60 < channels["noise"] <= channels["noise.max"]
    assert (channels["noise.guess"], channels["perception.feeling"], channels["calibrated"]) == (60, 0.75, 0)
    assert "perception.isolation" not in channels
    assert (point["lat"], point["lon"], sorted(point["tags"])) == (49.79, 9.93, ["birds", "tram"])

    page.get_by_role("link", name="Claim or erase it later").tap()
    page.get_by_role("tab", name="New account").tap()
    page.get_by_label("Name").fill("vera")
    page.get_by_label("Password").fill("a long password")
    page.get_by_role("button", name="Create account").tap()
    page.get_by_role("button", name="Claim what this browser sent").tap()
    expect(page.get_by_text("You claimed 1 point.")).to_be_visible()
    assert [each["user"] for each in platform.points()] == ["vera"]


def test_a_measurement_made_offline_survives_a_reload_and_a_lost_reply(platform, phone, expected_errors):
    expected_errors.append(OFFLINE)
    platform.open_feed()
    page = platform.visit(phone, "record", None)
    expect(page.get_by_label("Your guess")).to_be_visible()
    page.wait_for_function("() => navigator.serviceWorker.controller")
    page.context.set_offline(True)
    page.reload()
    measure(page)
    save(page)
    page.reload()
    expect(states(page)).to_have_text(["Waiting"])
    expect(page.get_by_text("The server is out of reach")).to_be_visible()
    assert platform.points() == []

    def lose_the_reply(route):
        assert route.fetch().ok
        route.abort()

    page.context.route("**/packets?*", lose_the_reply)
    with page.expect_event("requestfailed", lambda request: "/packets" in request.url):
        page.context.set_offline(False)
    assert len(platform.points()) == 1
    # An open page tries again by itself, so replies stay lost until it is left.
    page.goto("about:blank")
    page.context.unroute_all(behavior="ignoreErrors")
    platform.visit(page, "record", None)
    expect(states(page)).to_have_text(["Sent"])
    assert len(platform.points()) == 1
    assert not [name for name in page.evaluate("Object.keys(localStorage)") if "outbox" in name]


def test_a_waiting_measurement_is_kept_when_refused_and_never_sent_as_another(
    platform, phone, expected_errors
):
    expected_errors.append("status of 403")
    platform.join("ben")
    page = platform.visit(phone, "record", "ben")
    measure(page)
    platform.join("ben", "reader")
    save(page)
    expect(page.get_by_text("You may not send to the feed 'city'")).to_be_visible()

    platform.visit(page, "record", "ada")
    expect(page.get_by_text("Sign in as ben to send it.")).to_be_visible()
    platform.join("ben")
    platform.visit(page, "record", "ben")
    page.get_by_role("button", name="Try again").tap()
    expect(states(page)).to_have_text(["Sent"])
    assert [each["user"] for each in platform.points()] == ["ben"]


def test_an_unsaved_measurement_keeps_its_feed_its_user_and_its_choices(platform, phone):
    def open_page(name):
        page.get_by_role("button", name="Menu").tap()
        page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).tap()

    def record_in(feed):
        open_page("Questionnaire")
        page.get_by_label("Feed").select_option(feed)
        page.get_by_role("link", name="Record").tap()
        expect(page.get_by_text(f"You contribute to the feed {feed}")).to_be_visible()

    platform.call("POST", "/feeds", json={"name": "square", "read": "open", "write": "open"})
    page = platform.visit(phone, "record", feed="city")
    measure(page)
    page.get_by_label("Add my position").uncheck()
    page.get_by_label("Tags").fill("bedroom")
    record_in("square")
    expect(page.get_by_label("Your guess")).to_be_visible()
    record_in("city")
    expect(page.get_by_label("Add my position")).not_to_be_checked()
    expect(page.get_by_label("Tags")).to_have_value("bedroom")

    platform.open_feed()
    open_page("ada")
    page.get_by_role("button", name="Sign out").tap()
    expect(page.get_by_role("tab", name="New account")).to_be_visible()
    record_in("city")
    expect(page.get_by_label("Your guess")).to_be_visible()


def test_a_blocked_microphone_says_what_to_do(platform, browse):
    page = platform.visit(browse(**PHONE, permissions=["geolocation"]), "record")
    page.get_by_role("button", name="Measure for 5 seconds").tap()
    expect(page.get_by_role("alert")).to_have_text(re.compile("^The microphone is blocked. Allow it"))
