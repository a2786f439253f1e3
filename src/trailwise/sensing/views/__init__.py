"""Views: the points, sessions and aggregates that workers derive from the raw store."""

from trailwise.sensing.views.extending import extend
from trailwise.sensing.views.generations import progress, rebuild
from trailwise.sensing.views.processes import worker_process
from trailwise.sensing.views.worker import Worker, catch_up

__all__ = ["Worker", "catch_up", "extend", "progress", "rebuild", "worker_process"]
