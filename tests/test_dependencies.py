"""pyproject.toml declares what the source imports, and nothing else."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

# PySpark needs pandas to hand Arrow batches to Python, and `zoneinfo` needs tzdata on Windows.
NEEDED_BY_OTHERS = {"pandas", "tzdata"}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, level=0):
                yield module
            # The `geo` extra is imported by name, with `library`.
            case ast.Call(func=ast.Name(id="library"), args=[ast.Constant(value=module), *_]):
                yield module
            case ast.GeneratorExp(
                elt=ast.Call(func=ast.Name(id="library")),
                generators=[ast.comprehension(iter=ast.Tuple(names))],
            ):
                yield from (name.value for name in names)


def test_the_declared_packages_are_the_imported_ones(root):
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [
        line for name, lines in project["optional-dependencies"].items() if name != "dev" for line in lines
    ]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"] + extras}

    modules = {name.partition(".")[0] for path in root.glob("src/**/*.py") for name in imported_modules(path)}
    homes = packages_distributions()
    imported = {canonicalize_name(homes.get(name, [name])[0]) for name in modules - sys.stdlib_module_names}
    assert declared - NEEDED_BY_OTHERS == imported
