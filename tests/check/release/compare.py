#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""compare.py OLD NEW DIR: the perf NEW reads in OLD's recordings all that OLD does."""

import json
import pathlib
import subprocess
import sys
import tempfile

old, new, directory = sys.argv[1:]
VIEWS = ["report", "report --churn", "latency", "latency --hist", "wakeups", "timehist"]


def run(perf, command, data):
    return subprocess.run([perf, *command.split(), "-f", "-i", data], check=True, text=True,
                          errors="replace", capture_output=True).stdout


def keys(value, path=""):
    """Each key's path, with the type of its value."""
    if isinstance(value, dict):
        return set().union(*(keys(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return set().union(*(keys(item, path + "[]") for item in value))
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {(path, None)} | (set() if value is None else {(path, kind)})


def lines(data):
    command = "script --ns --show-inject-events --show-lost-events -G -F comm,tid,time,event,trace"
    return lambda perf: set(run(perf, command.replace(",trace", "") if "marks" in data.name
                                else command, data).splitlines())


def converted(data):
    def read(perf):
        with tempfile.NamedTemporaryFile("r") as file:
            run(perf, f"data convert --to-json {file.name}", data)
            return keys(json.load(file))
    return read


def view_keys(view, data):
    return lambda perf: keys(json.loads(run(perf, f"timer {view} --json", data)))


def check(name, read):
    before = read(old)
    lost = before - read(new)
    print("ok" if before and not lost else "not ok", "-", name)
    for item in sorted(lost, key=str)[:20]:
        print("# lost:", item)


for data in sorted(pathlib.Path(directory).glob("*.data")):
    check(f"perf script prints each line of {data.name}", lines(data))
    check(f"perf data convert has each JSON key of {data.name}", converted(data))
for view in VIEWS:
    check(f"perf timer {view} has each JSON key", view_keys(view, f"{directory}/timers.data"))
