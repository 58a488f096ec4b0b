#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""compare.py LOG <JSON: each region of perf region report must be one that oracle.c logged.

Prints how many there were, how many were logged, and then the quality's figures.
"""

import json
import sys

report = json.load(sys.stdin)
logged = {}
with open(sys.argv[1], encoding="utf-8") as log:
    for line in log:
        tid, *times, name = line.rstrip("\n").split(" ", 5)
        logged.setdefault((int(tid), name), []).append([int(time) for time in times])
total = sum(map(len, logged.values()))

for region in report["slowest"]:
    start, end = region["start_time"], region["start_time"] + region["duration_ns"]
    candidates = logged.get((region["tid"], region["name"]), [])
    found = [t for t in candidates if t[0] <= start <= t[1] and t[2] <= end <= t[3]]
    assert found, f"invented: {region}"
    candidates.remove(found[0])

for row in report["regions"]:
    durations = [r["duration_ns"] for r in report["slowest"] if r["name"] == row["name"]]
    assert (row["count"], row["total_ns"]) == (len(durations), sum(durations)), row

print(f"{len(report['slowest'])} of {total}",
      *(f"{key}={value}" for key, value in report["quality"].items()))
