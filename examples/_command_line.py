"""What the scripts in this folder share of their command lines."""

import argparse
from pathlib import Path

import trailwise as tw


def parser_for(description):
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def new_folder(text):
    """The type of an argument that names where to write, so that nothing is overwritten."""
    if Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} exists. Name a new folder.")
    return Path(text)


def compare_in_folder(description, study, files, arguments, **options):
    """Print the comparison of `study(FOLDER)`, which reads these files, and write --report."""
    parser = parser_for(description)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--report", metavar="FILE", help="also write .html, .png, .svg, .csv or .json")
    given = parser.parse_args(arguments)
    if missing := [name for name in files if not (given.folder / name).is_file()]:
        parser.error(f"{given.folder} lacks {', '.join(missing)}. --help says where to get them.")
    try:
        result = tw.compare(*study(given.folder), **options)
        print(result)
        if given.report:
            print(f"\nWrote {result.save(given.report)}")
    except tw.TrailwiseError as mistake:
        parser.error(str(mistake))
    return result
