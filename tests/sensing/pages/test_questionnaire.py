from chromium import press
from playwright.sync_api import expect


def test_a_questionnaire_is_written_answered_and_counted(platform, page, browse):
    platform.open_feed()
    platform.visit(page, "questionnaire", tab="edit")
    for number, (text, kind) in enumerate([("Schläfst du gut?", "scale"), ("What wakes you?", "choice")], 1):
        press(page, "Add a question")
        question = page.get_by_role("group", name=f"Question {number}")
        question.get_by_label("Question", exact=True).fill(text)
        question.get_by_label("Kind of answer").select_option(kind)
    question.get_by_label("Choices").fill("Trams\n\n Bells \n")
    question.get_by_label("Required").check()
    press(page, "Save questionnaire")
    expect(page.get_by_text("answers.schlafst_du_gut")).to_be_visible()

    guest = platform.visit(browse(), "questionnaire", None)
    expect(guest.get_by_text("Anyone can see your answers")).to_be_visible()
    guest.get_by_role("radio", name="4").check()
    press(guest, "Send answers")
    expect(guest.get_by_role("alert")).to_have_text("Please answer: What wakes you?")
    guest.get_by_role("radio", name="Bells").check()
    press(guest, "Send answers")
    expect(guest.get_by_text("Thank you")).to_be_visible()
    assert [each["channels"] for each in platform.points()] == [
        {"answers.schlafst_du_gut": 4, "answers.what_wakes_you": "Bells"}
    ]
    page.get_by_role("tab", name="Results").click()
    expect(page.get_by_text("1 answer, mean 4")).to_be_visible()
    expect(page.get_by_role("region", name="What wakes you?").locator("dl > div")).to_have_text(
        ["Trams0", "Bells1"]
    )

    guest.get_by_role("link", name="Sign in").click()
    press(guest, "Erase my data")
    press(guest.get_by_role("dialog"), "Erase my data")
    expect(guest.get_by_text("What this browser sent is erased.")).to_be_visible()
    assert platform.points() == []


def test_the_results_count_all_of_many_answers(platform, page):
    questions = [{"name": "sleep", "text": "Sleep?", "kind": "scale"}, {"name": "why", "text": "Why?"}]
    platform.call("PUT", "/feeds/city/questionnaire", json={"questions": questions})
    answers = [{"sleep": 1 if at < 500 else 5, "why": f"reason {at % 1400}"} for at in range(1500)]
    records = [{"time": platform.START + at, "answers": each} for at, each in enumerate(answers)]
    platform.send(records, kind="answers")
    platform.visit(page, "questionnaire", tab="results")
    expect(page.get_by_text("1,500 answers, mean 3.67")).to_be_visible()
    bars = page.get_by_role("region", name="Sleep?").locator("dd")
    expect(bars).to_have_text(["500", "0", "0", "0", "1,000"])
    expect(page.get_by_text("reason 0 (2 times)")).to_be_visible()
    expect(page.get_by_text("The export has these and 400 more.")).to_be_visible()


def test_other_tabs_lose_nothing_that_was_typed_and_a_choice_can_be_taken_back(platform, page):
    questions = [{"name": "sleep", "text": "Sleep?", "kind": "scale"}, {"name": "why", "text": "Why?"}]
    platform.call("PUT", "/feeds/city/questionnaire", json={"questions": questions})
    platform.visit(page, "questionnaire")
    page.get_by_label("Why?").fill("Trams")
    for _ in range(2):
        page.get_by_role("radio", name="4").click()
    page.get_by_role("tab", name="Edit").click()
    page.get_by_label("Title").fill("At night")
    page.get_by_role("tab", name="Answer").click()
    press(page, "Send answers")
    expect(page.get_by_text("Thank you")).to_be_visible()
    assert [each["channels"] for each in platform.points()] == [{"answers.why": "Trams"}]
    page.get_by_role("tab", name="Edit").click()
    expect(page.get_by_label("Title")).to_have_value("At night")
