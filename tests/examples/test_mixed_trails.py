import mixed_trails


def test_the_figures_show_what_their_titles_say(tmp_path):
    drawn = mixed_trails.main([str(tmp_path)])
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"\x89PNG"] * 3

    def at(panels, kappa):
        return [
            dict(each.filter(kappa=kappa)["hypothesis", "log_evidence"].rows()) for each in panels.values()
        ]

    _, halves, coin = at(drawn["4.3"], 100)
    assert max(halves, key=halves.get) == "split: offence, defence"
    assert coin["split: offence, defence"] < coin["uniform"] < halves["split: offence, defence"]
    assert [max(panel, key=panel.get) for panel in at(drawn["4.4"], 1000)] == ["link", "colour", "memory"]
    estimate, exact = at(drawn["4.5"], 100_000)
    assert estimate["violet"] < exact["link"] < estimate["violet, blended"] + 1000
    assert estimate["violet, blended"] < exact["violet, blended"] < exact["violet"]
    assert estimate["violet"] < exact["violet"] - 10_000
