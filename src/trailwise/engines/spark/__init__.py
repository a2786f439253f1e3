"""Deal blocks of work to Spark's executors. Importing this does not import PySpark."""

from trailwise.engines.spark.broadcasts import Shared, share
from trailwise.engines.spark.frames import from_polars, is_spark_frame, to_polars
from trailwise.engines.spark.pooling import Pool
from trailwise.engines.spark.resident import Resident
from trailwise.engines.spark.sessions import session, start_local, task_slots
from trailwise.engines.spark.tasks import jobs, map_batches, map_partitions

__all__ = [
    "Pool",
    "Resident",
    "Shared",
    "from_polars",
    "is_spark_frame",
    "jobs",
    "map_batches",
    "map_partitions",
    "session",
    "share",
    "start_local",
    "task_slots",
    "to_polars",
]
