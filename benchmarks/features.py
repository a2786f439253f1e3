"""Every feature of the analysis through Python, the command line and HTTP, at three sizes.

    python benchmarks/features.py [SEED] [--only WORD,WORD] [--through python,command,http]

Python and the command line go from the files to the result, and only the command line pays for imports. HTTP
asks an explorer that has the events open. The target: ten times the input takes at most 15 times as long.
"""

import argparse
import json
import secrets
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

from _city import write_city
from _growth import finish, too_steep
from _timing import timed

import trailwise as tw

SIZES = {"small": (2_000, 50), "usual": (300_000, 5_000), "ten times": (3_000_000, 50_000)}  # events, states
TOO_SHORT_TO_JUDGE = 0.5
TRAILWISE = [sys.executable, "-m", "trailwise"]
STATES = 'states = "pois.csv"\nself_transitions = false\n'
EVENTS = f'events = "events.csv"\nstate = "poi"\n{STATES}'
USERS = f'{EVENTS}[[prepare]]\njoin = {{ table = "users.csv", on = "user" }}\n'
NEAR, POPULAR = "near(sigma='200m')", "target('views')"


class Feature(NamedTuple):
    trails: str = EVENTS
    formula: str = f"{NEAR} * {POPULAR}"
    command: str = "compare"
    options: str = ""
    """The command's section of the study file."""
    report: str = ""

    @property
    def method(self):
        return self.command.replace("-", "_")

    def study(self):
        hypotheses = f"[hypotheses]\nidea = {json.dumps(self.formula)}"
        return f"[trails]\n{self.trails}\n{hypotheses}\n" + f"[{self.method}]\n{self.options}" * bool(
            self.options
        )


def groups(*probabilities):
    beliefs = (POPULAR, "uniform()", "same('category')")
    given = (f"group({each}, probability='{p}')" for each, p in zip(beliefs, probabilities, strict=False))
    return f"mixed({', '.join(given)}, group({NEAR}))"


FEATURES = {
    "Events": Feature(),
    "Events, from Parquet": Feature(EVENTS.replace(".csv", ".parquet", 1)),
    "Transitions": Feature(f'transitions = "transitions.csv"\n{STATES}'),
    "Sequences": Feature(f'sequences = "sequences.txt"\n{STATES}'),
    "Paths": Feature(f'paths = "paths.csv"\n{STATES}'),
    "A wide table": Feature(f'wide = "wide.csv"\nsteps = "step1:step20"\n{STATES}'),
    "Points on a grid": Feature('points = "points.csv"', NEAR),
    "Points at places": Feature('points = "points.csv"\nspace = "Places(\'pois.csv\')"'),
    "Join, user columns, filter": Feature(
        f'{USERS}[[prepare]]\nwith_user_columns = {{ late = "avg(hour)" }}\n'
        '[[prepare]]\nfilter = "age >= 18 AND late > 6"'
    ),
    "`links`, `degree`": Feature(formula="links('links.csv') * degree(links('links.csv'))"),
    "`reach`": Feature(formula="reach(links('links.csv', directed=False), steps=2)"),
    "`same`, `similar`": Feature(formula="same('category') + similar('text')"),
    "`shared`, `overlap`": Feature(formula="shared('text', separator=' ') * overlap()"),
    "`attraction`, `centre`": Feature(formula="attraction('pois.csv', weight='views') * centre(sigma='9km')"),
    "`gravity` within 1 km": Feature(formula="gravity('views', within='1km')"),
    "`gravity`": Feature(formula="gravity('views')"),
    "`radiation`": Feature(formula="radiation('views')"),
    "`gravity` times `same`": Feature(formula="gravity('views') * same('category')"),
    "`near` without a cutoff": Feature(formula=f"near(sigma='200m', cutoff=0) * {POPULAR}"),
    "A square of `similar`": Feature(formula="similar('text') ** 2"),
    "Roulette": Feature(formula="links('links.csv')", options='elicitation = "roulette"'),
    "One ranking per country": Feature(USERS, options='by = "country"'),
    "Certain groups": Feature(formula=f"mixed(group({POPULAR}, when='step <= 2'), group({NEAR}))"),
    "`split`": Feature(USERS, f"split({NEAR}, by='age')"),
    "Two uncertain groups": Feature(USERS, groups("age / 100")),
    "Three uncertain groups": Feature(USERS, groups("age / 200", "0.1")),
    "Four uncertain groups": Feature(USERS, groups("age / 200", "0.1", "(90 - age) / 400")),
    "A fitted sigma": Feature(formula=f"near(sigma=between('50m', '500m')) * {POPULAR}"),
    "A fitted mixture": Feature(formula=f"mix({NEAR}, {POPULAR}, same('category'))"),
    "Subgroups": Feature(USERS, command="subgroups"),
    "Held-out scores": Feature(command="held-out"),
    "The order": Feature(command="order"),
    "Simulation": Feature(command="simulate", options='belief = "idea"'),
    "A funnel": Feature(command="funnel"),
    "A campaign": Feature('points = "points.csv"', command="campaign"),
    "An HTML report": Feature(report="report.html"),
    "A PNG picture": Feature(report="curves.png"),
}


def through_python(feature, folder, _):
    study = tw.load_study(folder / "study.toml")
    result = tw.funnel(study.trails) if feature.command == "funnel" else getattr(study, feature.method)()
    return result.save(folder / feature.report) if feature.report else str(result)


def through_command(feature, folder, _):
    flags = ["--report", feature.report] if feature.report else []
    command = [*TRAILWISE, feature.command, "study.toml", *flags]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def through_http(feature, _, address):
    def ask(path, body=None):
        data, headers = body and json.dumps(body).encode(), {"content-type": "application/json"}
        with build_opener(ProxyHandler({})).open(
            Request(f"{address}api/{path}?wait=60", data, headers)
        ) as reply:
            return json.load(reply)

    if feature.command == "subgroups":
        job = ask("subgroups", {"space": ""})
    else:
        job = ask("hypotheses", {"name": "idea", "formula": feature.formula})
    while job["status"] == "running":
        job = ask(f"jobs/{job['id']}")
    if job["status"] != "done":
        sys.exit(f"{feature.formula}: {job['error']}")


def is_in_explorer(feature):
    """A formula from the page may name no file."""
    is_plain = feature.trails in (EVENTS, USERS) and not (feature.options or feature.report)
    return is_plain and feature.command in ("compare", "subgroups") and ".csv" not in feature.formula


@contextmanager
def explorer(folder):
    """Its address."""
    (folder / "explored.toml").write_text(Feature(USERS, "uniform()").study())
    command = [*TRAILWISE, "explore", "explored.toml", "--no-browser", "--base-map", "none"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            address = process.stdout.readline().decode().strip().rstrip("/") + "/"
            through_http(Feature(formula="uniform()"), folder, address)
            yield address
        finally:
            process.terminate()


INTERFACES = {"python": through_python, "command": through_command, "http": through_http}


def seconds(interface, feature, folder, address):
    """Python gets the better of two runs, since a first one waits for the system to hand it memory."""
    (folder / "study.toml").write_text(feature.study())
    first = timed(lambda: interface(feature, folder, address))[0]
    is_repeated = interface is through_python and first < 10
    return min(first, timed(lambda: interface(feature, folder, address))[0]) if is_repeated else first


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", nargs="?", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--only", default="", help="words in the features' names")
    parser.add_argument("--through", default=",".join(INTERFACES))
    options = parser.parse_args()
    interfaces, missed = {name: INTERFACES[name] for name in options.through.split(",")}, []
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers:
        folders = [Path(scratch, name) for name in SIZES]
        for folder, size in zip(folders, SIZES.values(), strict=True):
            folder.mkdir()
            write_city(folder, options.seed, *size)
        addresses = ["http" in interfaces and servers.enter_context(explorer(each)) for each in folders]
        print(f"Seconds for (events, states) = {', '.join(map(str, SIZES.values()))}; seed {options.seed}\n")
        print(f"| Feature | {' | '.join(interfaces)} |\n|---|{'--:|' * len(interfaces)}")
        for name, feature in FEATURES.items():
            if not any(word.lower() in name.lower() for word in options.only.split(",")):
                continue
            seconds(through_python, feature, folders[0], None)  # Numba compiles once for each installation.
            cells = dict.fromkeys(interfaces, "")
            for through, interface in interfaces.items():
                if through != "http" or is_in_explorer(feature):
                    times = [seconds(interface, feature, *at) for at in zip(folders, addresses, strict=True)]
                    cells[through] = " / ".join(
                        f"{each:.2f}" if each < 1 else f"{each:.1f}" for each in times
                    )
                    missed += too_steep(f"{name} through {through}", times, TOO_SHORT_TO_JUDGE)
            print(f"| {name} | {' | '.join(cells.values())} |", flush=True)
    finish(missed)


if __name__ == "__main__":
    main()
