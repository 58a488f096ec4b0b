#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""phases.py DIR: perf timer with the marks of a made-up recording."""

import pathlib
import sys

from harness import MS, expect, one, run_tests, tests_in
from stream import Stream

ODD = 'a"\n'


def recording(directory):
    """One second: 100 ms unnamed, twice 200 ms of "idle" with 2 timers, 500 ms with 50."""
    stream = Stream()
    start = -MS
    for phase, ms, timers in ((None, 100, 0), ("idle", 200, 2), (ODD, 500, 50), ("idle", 200, 2)):
        if phase:
            stream.mark(start, phase.encode())
        for i in range(timers):
            due = start + (i + 1) * MS
            stream.hr_start(due - 1000, due)
            stream.hr_expire(due + 10, due)
        start += ms * MS
    stream.event("timer:timer_init", start, timer=0x7770)
    return stream.write(directory)


def test_filter(directory):
    """--phase selects timers, and rates are for the phase's time"""
    result = recording(directory).json("report", "--phase", "idle")
    expect(one(result["timers"], function="fn"), expired=4, expired_per_s=10)
    expect(result["params"], duration_ns=400 * MS)
    recording(directory).refuses('no phase "busy"', "report", "--phase", "busy")


def test_key(directory):
    """--sort phase gives a row to each, under its own text"""
    rows = recording(directory).json("report", "-s", "phase")["timers"]
    expect(one(rows, phase="idle"), expired=4, expired_per_s=10)
    expect(one(rows, phase=ODD), expired=50, expired_per_s=100)
    assert 'a\\"\\n ' in recording(directory).text("latency", "-s", "phase")


if __name__ == "__main__":
    run_tests(tests_in(globals()), "phases", pathlib.Path(sys.argv[1]))
