"""Inference on Spark: blocks of source states are dealt to the executors, and meet the same kernels there."""
