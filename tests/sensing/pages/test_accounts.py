import io
import os
import re
import subprocess
import zipfile

from chromium import press, settles
from playwright.sync_api import expect
from sensing_servers import connect


def copied(page, label):
    press(page, f"Copy {label}")
    shown = page.get_by_role("figure", name=label, exact=True).locator("code")
    settles(lambda: page.evaluate("navigator.clipboard.readText()") == shown.text_content(), True)
    return shown.text_content()


def test_a_token_signs_in_and_a_password_takes_over(platform, page, expected_errors):
    platform.visit(page, "sessions", None, feed="city")
    expect(page.get_by_text("You cannot read the feed “city”")).to_be_visible()
    page.get_by_role("main").get_by_role("link", name="Sign in").click()
    page.get_by_role("tab", name="Use a token").click()
    page.get_by_label("Token", exact=True).fill(f" {platform.token('ada')} ")
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="Sessions")).to_be_visible()

    page.get_by_role("link", name="ada").click()
    page.get_by_label("New password").fill("a long password")
    press(page, "Save password")
    expect(page.get_by_label("Current password")).to_be_visible()
    press(page, "Sign out")
    expected_errors.append("status of 401")
    page.get_by_label("Name").fill("ada")
    page.get_by_label("Password").fill("not the password")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("password")
    page.get_by_label("Password").fill("a long password")
    page.get_by_label("Password").press("Enter")
    expect(page.get_by_role("heading", name="Signed in as ada")).to_be_visible()


def test_a_user_exports_and_erases_their_data(platform, page, expected_errors):
    platform.join("ben")
    platform.walk([50])
    platform.walk([61.5, 62.5], user="ben")
    platform.visit(page, "account", "ben")
    with page.expect_download() as download:
        press(page, "Export my data")
    with zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())) as archive:
        assert any(b"61.5" in archive.read(name) for name in archive.namelist())

    expected_errors.append("status of 400")
    press(page, "Erase my data")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Type your name").fill("be")
    press(dialog, "Erase my data")
    expect(dialog.get_by_role("alert")).to_contain_text("Nothing was erased")
    dialog.get_by_label("Type your name").fill("ben")
    press(dialog, "Erase my data")
    expect(page.get_by_role("tab", name="Sign in")).to_be_visible()
    assert [each["user"] for each in platform.points()] == ["ada"]


def test_an_owner_starts_a_feed_and_manages_it(platform, page):
    platform.token("ben")
    platform.visit(page, "feeds")
    press(page, "New feed")
    page.get_by_label("Name", exact=True).fill("parks")
    press(page, "Create feed")
    expect(page.get_by_role("heading", name="Manage parks")).to_be_visible()
    assert platform.call("GET", "/feeds/parks").items() >= {"read": "closed", "write": "closed"}.items()

    page.get_by_label("User's name").fill("ben")
    press(page, "Add member")
    expect(page.get_by_label("Role of ben")).to_be_visible()
    with page.expect_response("**/members/ben"):
        page.get_by_label("Role of ben").select_option(label="Reads only")
    assert platform.call("GET", "/feeds/parks", "ben")["role"] == "reader"
    press(page, "Remove ben")
    expect(page.get_by_label("Role of ben")).to_be_hidden()

    page.get_by_role("group", name="Who can read").get_by_role("radio", name="Anyone").check()
    expect(page.get_by_text("exact tracks")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("The feed is saved.")).to_be_visible()
    assert platform.call("GET", "/feeds/parks", "ben").items() >= {"role": None, "can_read": True}.items()

    press(page, "Delete feed")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Delete feed")).to_be_focused()
    press(page, "Delete feed")
    press(page.get_by_role("dialog"), "Delete feed")
    expect(page.get_by_role("heading", level=2)).to_have_text(["city"])


def test_each_copied_set_up_works_until_its_token_is_revoked(platform, browse):
    page = platform.visit(browse(permissions=["clipboard-read", "clipboard-write"]), "tokens")
    page.get_by_label("Device").fill("My phone")
    press(page, "Create token")
    with connect(platform.url) as app:
        fix = {"_type": "location", "lat": 1, "lon": 9, "tst": 1_700_000_001}
        app.post(copied(page, "URL"), auth=(copied(page, "User name"), copied(page, "Password")), json=fix)
        page.get_by_role("tab", name="OwnTracks").press("ArrowRight")
        app.get(copied(page, "Web address").format(2, 9, 1_700_000_002_000, 5, 180, 1.5, 90))
        page.get_by_role("tab", name="Traccar").click()
        traccar = copied(page, "Server URL")
        app.post(traccar, data={"id": "7", "lat": 3, "lon": 9, "timestamp": 1_700_000_003})
        page.get_by_role("tab", name="Sensor").click()
        subprocess.run(
            copied(page, "Command"),
            shell=True,
            check=True,
            capture_output=True,
            env={"PATH": os.environ["PATH"]},
        )
        *fixes, reading = platform.points()
        assert ([each["lat"] for each in fixes], reading["channels"]) == ([1, 2, 3], {"temperature": 21.5})

        press(page.get_by_role("listitem").filter(has_text=re.compile("^My phone")), "Revoke")
        press(page.get_by_role("dialog"), "Revoke")
        expect(page.get_by_text("My phone")).to_have_count(0)
        assert app.post(traccar, data={"lat": 4, "lon": 9}).status_code == 401


def test_a_key_that_is_claimed_on_another_device_no_longer_sends_from_the_first(platform, page, browse):
    def answer(text):
        platform.visit(page, "questionnaire", None)
        page.get_by_label("Why?").fill(text)
        press(page, "Send answers")
        expect(page.get_by_text("Thank you")).to_be_visible()

    platform.open_feed()
    platform.call("PUT", "/feeds/city/questionnaire", json={"questions": [{"name": "why", "text": "Why?"}]})
    answer("first")
    page.get_by_role("link", name="Sign in").click()
    key = page.get_by_role("figure", name="Key").locator("code").inner_text()
    laptop = platform.visit(browse(), "account")
    laptop.get_by_label("Key from another device").fill(key)
    press(laptop, "Claim")
    expect(laptop.get_by_text("You claimed 1 point.")).to_be_visible()
    answer("second")
    assert {each["channels"]["answers.why"]: each["user"] == "ada" for each in platform.points()} == {
        "first": True,
        "second": False,
    }
