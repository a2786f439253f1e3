import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

pytest_plugins = ["chromium"]

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def _one_width():
    """Printed results wrap to the terminal, and tests must not depend on theirs."""
    os.environ["COLUMNS"] = "120"


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder beside the project that holds real data and reference values."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs real data in ../shared/data")
    return folder
