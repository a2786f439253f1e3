import trailwise as tw

PAGES = {"id": ["1", "2", "3"], "name": ["<script>", "cart", "unseen"]}
FUNNEL = tw.funnel(tw.Trails.from_sequences([["1", "2"], ["1"], ["1"]], states=PAGES))


def test_a_funnel_prints_its_states_by_name():
    assert "'<script>' has the most drop-outs, 2 of 3. It loses 67%" in repr(FUNNEL)
    assert FUNNEL.table["state"].to_list() == ["1", "2", "3"]


def test_a_funnel_is_drawn_and_its_names_stay_text(tmp_path):
    page = FUNNEL.save(tmp_path / "funnel.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert all(text in page for text in ("&lt;script&gt;", "dropped out", "<svg"))
    assert FUNNEL.plot().to_dict()["title"]["text"][0].startswith("'<script>' has the most")
