"""The Spark session: the user's, or a local one that starts itself."""

import atexit
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from trailwise.engines.progress import stage
from trailwise.engines.threads import thread_count
from trailwise.errors import InputError, MissingExtraError, TrailwiseError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_INSTALL_JAVA = (
    "Install Java 17 or 21 (`apt install openjdk-17-jre-headless`, `brew install openjdk@17` or "
    "`conda install -c conda-forge openjdk=17`), and put `java` on the PATH or set JAVA_HOME."
)
_NO_CONNECT = (
    "This is a Spark Connect session, which cannot broadcast the states to the executors. "
    "Use a classic session: `SparkSession.builder.master(...)` in place of `.remote(...)` and "
    "SPARK_REMOTE, or run the script with spark-submit."
)
# Java only passes blocks on, so its second compiler would take more of the cores than it gives back.
_QUICK_JAVA = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"
# Spark replaces a configuration that has no appender with its own.
_NO_LOG = """
rootLogger.level = off
rootLogger.appenderRef.none.ref = none
appender.none.type = Null
appender.none.name = none
"""


def session(frame: "DataFrame | None" = None) -> "SparkSession":
    """The session of a frame; without one, the active session, or that of `spark-submit`, or a local one."""
    if not all(find_spec(name) for name in ("pyspark", "pyarrow", "pandas")):
        raise MissingExtraError("Spark", "spark")
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    _ignore_pandas()
    found = SparkSession.getActiveSession() if frame is None else frame.sparkSession
    if found is not None:
        return running(found)
    if os.environ.get("SPARK_REMOTE"):
        raise InputError(_NO_CONNECT)
    if SparkContext._active_spark_context:
        return SparkSession.builder.getOrCreate()
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return _stopped_at_exit(SparkSession.builder.getOrCreate())
    return start_local()


def running(spark: "SparkSession") -> "SparkSession":
    if "connect" in type(spark).__module__:
        raise InputError(_NO_CONNECT)
    if spark.sparkContext._jsc is None:
        raise InputError(
            "The Spark session of these trails has been stopped. Ask for explain, misses and the report "
            "before spark.stop(), or read the trails anew."
        )
    return spark


def start_local(master: str | None = None, settings: Mapping[str, str] | None = None) -> "SparkSession":
    """Start a quiet session that listens on 127.0.0.1 alone, and keeps its files in a temporary folder."""
    require_java()
    _ignore_pandas()
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    folder = Path(tempfile.mkdtemp(prefix="trailwise-spark-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # Failures reach the user as exceptions, so Spark's own log would only repeat them.
    logging = folder / "log4j2.properties"
    logging.write_text(_NO_LOG)
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    chosen = {
        "spark.master": master or f"local[{thread_count()}]",
        "spark.app.name": "trailwise",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": os.environ.get("SPARK_DRIVER_MEMORY", "2g"),
        "spark.driver.extraJavaOptions": f'"-Dlog4j2.configurationFile={logging.as_uri()}"',
        "spark.driver.defaultJavaOptions": _QUICK_JAVA,
        "spark.executor.defaultJavaOptions": _QUICK_JAVA,
        # Linux's loopback TCP can stall for good when Java and Python both fill their buffers.
        "spark.python.unix.domain.socket.enabled": str(sys.platform == "linux").lower(),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": (folder / "warehouse").as_uri(),
        "spark.sql.execution.arrow.maxRecordsPerBatch": "65536",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": str(4 * thread_count()),
        **(settings or {}),
    }
    try:
        with stage("Starting Spark"):
            return _stopped_at_exit(SparkSession.builder.config(map=dict(chosen)).getOrCreate())
    except PySparkRuntimeError as failure:
        raise TrailwiseError(
            f"Spark did not start, for the reason that Java printed. {_INSTALL_JAVA}"
        ) from failure


def _stopped_at_exit(spark: "SparkSession") -> "SparkSession":
    """Otherwise the cluster takes the end of Python for a failure."""
    atexit.register(spark.sparkContext.stop)
    return spark


def _ignore_pandas() -> None:
    """PySpark warns of pandas 3 whenever it uses Arrow, and no table of ours passes through pandas."""
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)


def require_java() -> None:
    """Refuse to go on where Spark would find no Java."""
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        where = f"JAVA_HOME is {home!r}, which has no bin/java" if home else "none is on the PATH"
        raise TrailwiseError(f"Spark needs Java, but {where}. {_INSTALL_JAVA}")


def task_slots(spark: "SparkSession") -> int:
    """How many tasks the cluster runs at once."""
    return running(spark).sparkContext.defaultParallelism
