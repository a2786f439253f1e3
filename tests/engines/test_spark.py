"""What is said where Spark cannot start. The tests that run it are in tests/spark."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from pyspark import cloudpickle

import trailwise as tw
from trailwise.engines import spark
from trailwise.engines.spark import broadcasts, tasks
from trailwise.errors import InputError, LimitError


def compare_on_spark(folder, prelude="", **environment):
    (folder / "log.csv").write_text("user_id,event,timestamp\nu,a,1\nu,b,2\n")
    command = ["compare", "log.csv", "--engine", "spark"]
    code = f"import sys; {prelude}from trailwise.cli.app import main; main({command})"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr
    return " ".join(done.stderr.split())


def test_without_the_extra(tmp_path):
    assert 'pip install ".[spark]"' in compare_on_spark(tmp_path, "sys.modules['pyspark'] = None; ")


def test_without_java(tmp_path):
    message = compare_on_spark(tmp_path, PATH=str(tmp_path))
    assert "none is on the PATH" in message
    assert "apt install openjdk-17-jre-headless" in message


def test_a_java_home_without_java(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(ValueError, match=r"JAVA_HOME is .*, which has no bin/java"):
        spark.start_local()


def test_one_machine_never_imports_pyspark():
    code = "import sys, trailwise as tw; tw.compare(tw.Trails.from_sequences([[1, 2]])); "
    code += "print('pyspark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_an_executor_without_the_package_says_so():
    executor = (
        "import pickle, sys, pyspark, types; sys.modules['trailwise'] = None; "
        "pyspark.TaskContext.get = lambda: types.SimpleNamespace(cpus=lambda: 1); "
        "pickle.load(sys.stdin.buffer)([])"
    )
    task = cloudpickle.dumps(tasks.guarded(tasks.from_text))
    done = subprocess.run([sys.executable, "-c", executor], input=task, capture_output=True)
    assert f"{sys.executable}, cannot import trailwise" in str(tasks.from_text(done.stderr.decode()))


def test_spark_connect_is_refused():
    remote = type("SparkSession", (), {"__module__": "pyspark.sql.connect.session"})()
    with pytest.raises(InputError, match=r"Spark Connect.*builder\.master"):
        spark.session(SimpleNamespace(sparkSession=remote))
    with pytest.raises(InputError, match="Spark Connect"):
        tw.compare(tw.Trails.from_sequences([["a", "b"]]).on_spark(remote), tw.beliefs.stay())
    with pytest.raises(InputError, match="Spark Connect"):
        spark.task_slots(remote)


def test_a_broadcast_has_a_limit(monkeypatch):
    monkeypatch.setattr(broadcasts, "MOST_BYTES", 1_000_000)
    with pytest.raises(
        LimitError, match=r"The states must .* take 0.002 GB there. The limit is 0.001 GB. Shrink"
    ):
        spark.share(None, bytes(2_000_000), "The states", "Shrink them.")


def test_a_stopped_session_is_named():
    stopped = SimpleNamespace(sparkContext=SimpleNamespace(_jsc=None))
    with pytest.raises(InputError, match="has been stopped"):
        spark.session(SimpleNamespace(sparkSession=stopped))
    with pytest.raises(InputError, match="has been stopped"):
        spark.share(stopped, 1, "The states")
