from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)><b>{}</b>" + "w" * 12


def test_users_text_stays_text_and_every_page_fits_a_phone(platform, browse):
    channel, source, tag, text = map(MARKUP.format, ("channel", "source", "tag", "text"))
    channels = {
        channel: {"value": 7},
        "remark": {"value": text},
        "tags": [tag],
        "geo": {"latitude": 49.79, "longitude": 9.93},
    }
    record = {"timestamp": platform.START, "channels": channels, "session": text}
    platform.send([record], source=source, kind="generic")
    (point,) = platform.points()
    platform.call(
        "POST", f"/feeds/city/points/{point['id']}/extensions", json={"tags": ["new"], "note": text}
    )
    platform.call("PATCH", "/feeds/city", json={"description": text})
    platform.call("POST", "/tokens", json={"label": text})
    question = {"name": "constructor", "text": text, "kind": "choice", "choices": [tag, "__proto__"]}
    platform.call("PUT", "/feeds/city/questionnaire", json={"title": text, "questions": [question]})
    platform.call("POST", "/feeds/city/answers", json={"answers": {"constructor": "__proto__"}})
    widget = {"kind": "live", "title": text, "feed": "city", "channel": channel}
    board = platform.call("POST", "/dashboards", json={"name": text, "widgets": [widget]})

    page = browse(viewport={"width": 340, "height": 700}, has_touch=True)
    for name, query, shown in [
        ("map", {"point": point["id"]}, [channel, source, tag, text]),
        ("sessions", {}, ["1 May 2024", text]),
        ("sessions", {"session": point["id"]}, [source, text]),
        ("coverage", {}, ["Cells covered so far"]),
        ("statistics", {}, [channel]),
        ("statistics", {"user": text}, [text]),
        ("dashboards", {}, [text]),
        ("dashboards", {"dashboard": board["id"]}, [text, channel, source]),
        ("questionnaire", {}, [text, tag]),
        ("questionnaire", {"tab": "results"}, [tag, "1 answer"]),
        ("questionnaire", {"tab": "edit"}, ["answers.constructor"]),
        ("data", {}, ["Download CSV"]),
        ("data", {"feed": text}, [text]),
        ("feeds", {}, [text]),
        ("feeds", {"manage": "city"}, ["Add member"]),
        ("tokens", {}, [text]),
        ("account", {}, ["Export my data"]),
        ("record", {}, [text]),
    ]:
        platform.visit(page, name, **query)
        for each in shown:
            expect(page.get_by_role("main").get_by_text(each).filter(visible=True).first).to_be_visible()
        assert page.locator("main img, main b").count() == 0, (name, query)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, (name, query)

    page.get_by_role("button", name="Menu").tap()
    page.get_by_role("link", name="Coverage").tap()
    expect(page).to_have_title("Coverage · trailwise")
    expect(page.get_by_role("navigation")).to_be_hidden()


def test_the_phone_page_loads_no_map_code(platform, page):
    sizes = []
    page.on("response", lambda reply: sizes.append(int(reply.headers.get("content-length", 0))))
    platform.visit(page, "record")
    expect(page.get_by_label("Your guess")).to_be_visible()
    assert 10_000 < sum(sizes) < 100_000
