"""Logs that no one process holds. Their users are dealt into shares, and each share is a small log.

A survey finds what no share knows alone, such as the states. A dealer, on disk or on Spark, then moves
the rows, and the code that links a log in memory links each share.
"""
