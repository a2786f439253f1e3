"""One Spark session, with two executor processes, for every test in this folder."""

import warnings

import pytest
from pyspark.sql import SparkSession
from spark_results import need_java

from trailwise.engines.spark import start_local


@pytest.fixture(autouse=True)
def _pandas_is_not_used():
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)


@pytest.fixture
def nothing_collected(monkeypatch):
    """Trails and tables refuse to bring any row to the driver."""
    monkeypatch.setattr("trailwise.tables.frames.MOST_COLLECTED", 0)


@pytest.fixture(scope="session")
def spark():
    need_java()
    if running := SparkSession.getActiveSession():
        running.stop()
    settings = {
        "spark.driver.memory": "1g",
        "spark.sql.shuffle.partitions": "3",
        "spark.default.parallelism": "2",
        "spark.locality.wait": "0",
    }
    session = start_local("local-cluster[2,1,1024]", settings)
    yield session
    session.stop()
