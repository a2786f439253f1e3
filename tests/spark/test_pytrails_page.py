from manual import pairs_that_agree

from trailwise.study.demo import write_demo


def test_the_examples_give_the_numbers_of_pytrails_on_spark(spark, tmp_path, monkeypatch):
    write_demo(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert pairs_that_agree(lambda code: "sparktrails" in code, sc=spark.sparkContext, folder=tmp_path) == 2
