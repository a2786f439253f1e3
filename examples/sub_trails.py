"""Tables 5.1 and 5.2 of Martin Becker's thesis: SubTrails finds planted subgroups among 20 noise attributes.

    python examples/sub_trails.py [--walks 200000]

The data are generated, by tw.datasets.two_chains and tw.datasets.homophile_walkers.
"""

from _command_line import parser_for

import trailwise as tw
from trailwise import beliefs as b
from trailwise.datasets import homophile_walkers, two_chains


def main(arguments=None):
    parser = parser_for(__doc__)
    parser.add_argument("--walks", type=int, default=200_000)
    walks = parser.parse_args(arguments).walks
    walkers, homophily = homophile_walkers(states=walks // 200, walks=walks), b.same("colour")
    tables = {
        "5.1": tw.subgroups(two_chains(), top=5),
        "5.2a": tw.subgroups(walkers, top=5),
        "5.2b": tw.subgroups(walkers, top=5, against=homophily),
        "5.2c": tw.subgroups(walkers, top=5, against=homophily, direction="match"),
    }
    for name, found in tables.items():
        print(f"Table {name}\n\n{found}\n\n")
    print(f"The thesis samples the null, which leaves noise in the score.\n\n{tables['5.1'].check(0)}")
    return tables


if __name__ == "__main__":
    main()
