"""How soon does the explorer show a picture, and answer a click, in real Chromium?

    python benchmarks/explorer.py [--scale 1 | 10]

A study of 84,000 grid cells and a million transitions, and one of ten times as much, is opened with
`trailwise explore`. The first picture counts from the browser's request for the page to the frame that has
the cells in their colours. A click counts from the release to the ranked list being in the page,
with what a hypothesis expects. The page asks when the button goes down, so every other click is a tap, which
takes no time, and the others are held as a hand holds a mouse's button. The targets are for the usual size.
"""

import argparse
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

CELLS, TRANSITIONS, STEPS, CLICKS = 84_000, 1_000_000, 50, 40
PICTURE_SECONDS, CLICK_SECONDS = 3.0, 0.1
HELD_MS = 80
SLOW = "decay(power=between(0.5, 3)) * near(sigma=between('5km', '50km'), cutoff=0)"
STUDY = """
[trails]
points = "points.parquet"
space = "Grid('200m', bounds={bounds})"

[hypotheses]
nearby = "near(sigma='500m')"
"""
# The GPU runs behind the page, so a frame is done only when a pixel of it can be read.
WATCH = """
window.seen = { clicks: [] };
addEventListener("click", (event) => seen.clicks.push({ at: event.timeStamp }), true);
new MutationObserver((changes) => {
  for (const { attributeName, target, addedNodes } of changes) {
    const click = seen.clicks.at(-1) ?? {};
    if (attributeName === "data-painted") {
      const gl = target.querySelector("canvas").getContext("webgl2");
      gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
      seen.picture ??= performance.now();
      click.painted ??= performance.now();
    }
    const listed = document.querySelector("[data-state]")?.dataset.state;
    const wanted = new URLSearchParams(location.search).get("state");
    if (listed && listed === wanted && !click.listed) {
      click.listed = performance.now();
      requestAnimationFrame(() => setTimeout(() => { click.framed = performance.now(); }));
    }
  }
}).observe(document, { subtree: true, childList: true, attributeFilter: ["data-painted", "data-state"] });
"""
# Moves the map to a place, waits until it is drawn, and gives the place's spot in the window.
AIM = """async (place) => {
  const element = document.querySelector(".maplibregl-map");
  const { map } = element;
  await new Promise((done) => setTimeout(done, 100));
  await map.jumpTo({ center: place }).once("idle");
  await new Promise((done) => setTimeout(done, 100));
  const [{ x, y }, { left, top }] = [map.project(place), element.getBoundingClientRect()];
  return [left + x, top + y];
}"""


def write_study(folder, scale):
    """Random walks that start around a few centres."""
    rng, side = np.random.default_rng(0), np.sqrt(CELLS * scale) * 200 / 111_195
    west, south, wide = 13.0, 52.0, side / np.cos(np.radians(52 + side / 2))
    users = round(TRANSITIONS * scale / STEPS * 1.07)
    starts = rng.uniform(0.15, 0.85, (12, 2))[rng.integers(0, 12, users)] + rng.normal(0, 0.09, (users, 2))
    walks = starts[:, None] + np.cumsum(rng.normal(0, 0.003 / side, (users, STEPS + 1, 2)), axis=1)
    x, y = (1 - np.abs(1 - np.abs(walks.reshape(-1, 2)))).T
    events = np.arange(len(x))
    columns = {"user_id": events // (STEPS + 1), "timestamp": 1_700_000_000 + 60 * (events % (STEPS + 1))}
    pl.DataFrame({**columns, "lat": south + y * side, "lon": west + x * wide}).write_parquet(
        folder / "points.parquet"
    )
    bounds = [west, south, float(west + wide), float(south + side)]
    (folder / "study.toml").write_text(STUDY.format(bounds=bounds))


@contextmanager
def served(folder):
    command = [
        sys.executable,
        "-m",
        "trailwise",
        "explore",
        "study.toml",
        "--no-browser",
        "--base-map",
        "none",
    ]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()


def usage(process):
    """The processor seconds and the peak gigabytes of a process, on Linux."""
    stat, status = (Path(f"/proc/{process.pid}/{name}").read_text() for name in ("stat", "status"))
    ticks = sum(map(int, stat.rpartition(")")[2].split()[11:13]))
    return ticks / os.sysconf("SC_CLK_TCK"), int(status.partition("VmHWM:")[2].split()[0]) / 1e6


def ask(url, method, path, body=None):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request(method, path, body and json.dumps(body), {"content-type": "application/json"})
    answer = json.load(connection.getresponse())
    connection.close()
    return answer


def over_http(url, ids):
    seconds = []
    for at, state in enumerate(ids):
        query = {"id": state, "direction": ("out", "in")[at % 2], "hypothesis": "nearby", "limit": 25}
        started = time.perf_counter()
        assert ask(url, "GET", f"/api/flows?{urlencode(query)}")["transitions"]
        seconds.append(time.perf_counter() - started)
    return seconds


def in_the_page(page, states):
    """The seconds from each click to its list, the list's frame and its colours. Odd ones are taps."""
    page.evaluate("seen.clicks = []")
    for at, state in enumerate(states):
        spot = page.evaluate(AIM, [state["lon"], state["lat"]])
        page.mouse.click(*spot, delay=0 if at % 2 else HELD_MS)
        page.wait_for_function("() => seen.clicks.at(-1)?.framed && seen.clicks.at(-1).painted", polling=50)
    clicks = page.evaluate("seen.clicks")
    return (
        [(click[end] - click["at"]) / 1000 for click in clicks] for end in ("listed", "framed", "painted")
    )


def report(label, seconds, target=None):
    """Print a figure, or the 95th percentile of several, and say whether it meets its target."""
    figure = float(np.percentile(seconds, 95))
    median = f"  (median {np.median(seconds) * 1000:,.0f} ms)" if np.size(seconds) > 1 else ""
    verdict = f"  target {target * 1000:,.0f} ms: {'met' if figure <= target else 'MISSED'}" if target else ""
    print(f"  {label:<60}{figure * 1000:>8,.0f} ms{median}{verdict}", flush=True)
    return not target or figure <= target


def run(browser, folder, scale):
    write_study(folder, scale)
    picture, click = (PICTURE_SECONDS, CLICK_SECONDS) if scale == 1 else (None, None)
    page = browser.new_page(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
    page.set_default_timeout(300_000)
    page.add_init_script(WATCH)
    started = time.perf_counter()
    with served(folder) as (process, url):
        ready = time.perf_counter() - started
        page.goto(url)
        first = page.wait_for_function("() => seen.picture", polling=50).json_value() / 1000
        whole = time.perf_counter() - started
        size = ask(url, "GET", "/api/overview")
        print(f"{size['states']:,} cells, {size['transitions']:,} transitions")
        met = [report("first picture, from the request for the page", first, picture)]
        report("from the command's start to its address", ready)
        report("from the command's start to the first picture", whole)

        page.get_by_role("tab", name="Hypotheses").click()
        page.get_by_role("list", name="Hypotheses, best first").wait_for()
        busy = ask(url, "GET", "/api/states?order=visits&geometry=false&limit=6000")["features"]
        states = [each["properties"] for each in busy[:: 6000 // (CLICKS // (1 if scale == 1 else 4))]]
        for when in ("idle", "beside a slow formula"):
            if when != "idle":
                job = ask(url, "POST", "/api/hypotheses?wait=1", {"name": "slow", "formula": SLOW})
            listed, framed, painted = in_the_page(page, states)
            met.append(report(f"click to the list in the page, {when}", listed[::2], click))
            met.append(report(f"tap to the list in the page, {when}", listed[1::2], click))
            report(f"either to the frame with the list, {when}", framed)
            report(f"click to the recoloured map, {when}", painted)
            met.append(
                report(
                    f"the same request over HTTP, {when}", over_http(url, [s["id"] for s in states]), click
                )
            )
        assert ask(url, "GET", f"/api/jobs/{job['id']}")["status"] == "running", "the formula was not slow"
        ask(url, "DELETE", f"/api/jobs/{job['id']}")
        time.sleep(1)
        before = usage(process)[0]
        time.sleep(1)
        met.append(
            report("processor time in the second second after Cancel", usage(process)[0] - before, 0.1)
        )
        print(f"  the server's peak memory: {usage(process)[1]:.2f} GB")
    page.close()
    return all(met)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--scale", type=int, choices=[1, 10], help="Only this size.")
    scale = parser.parse_args().scale
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=path, args=["--enable-unsafe-swiftshader"])
        met = [run(browser, Path(folder), each) for each in ([scale] if scale else [1, 10])]
        browser.close()
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
