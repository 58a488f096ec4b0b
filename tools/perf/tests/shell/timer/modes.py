#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""modes.py DIR NAME HZ TRAIT... : what record.sh recorded in ways that can leave gaps."""

import os
import re
import shutil
import subprocess

from harness import PERF, SECOND, Recording, expect, one, run_tests, select
from recorded import DIR, NAME, PATCHED, TESTS, carried, needs, output


def sleeper(result, owner="sleeper"):
    return one(result["timers"], owner=owner, function="hrtimer_wakeup")


@needs("oracles")
def symbols():
    "the names that a recording carries are those of its kernel's kallsyms"
    given = Recording(DIR / "oracles.data", DIR / "kallsyms")
    assert carried("oracles").json("report") == given.json("report")


@needs("bpf")
def bpf():
    "a BPF program hides no hits, or else the quality says so"
    result = carried("bpf").json("report")
    if PATCHED:
        expect(result["quality"], missed=0, bpf_tracepoints=0)
        row = sleeper(result)
        assert row["expired"] + row["already_due"] == 50 and row["expired"], row
    else:
        expect(result["quality"], missed=None, bpf_tracepoints=1)
        assert "BPF program" in carried("bpf").text("report")


@needs("gaps")
def overwrite():
    "with --overwrite, a task that has exited has its name and its rate"
    result = carried("overwrite").json("timehist")
    armed = [i["arm_time"] for i in select(result["instances"], owner="sleeper",
                                           function="hrtimer_wakeup")]
    assert 0 < len(armed) < 300 and result["quality"]["overwritten"], result["quality"]
    span = result["params"]["duration_ns"]
    assert armed[0] - result["params"]["start_time"] < SECOND, (armed, result["params"])
    rate = sleeper(carried("overwrite").json("report"))["armed_per_s"]
    assert abs(rate - len(armed) * SECOND / span) < 0.01


@needs("gaps")
def namespace():
    "from a pid namespace and with -C, an outside task has its name and its wake-ups"
    result = carried("namespace").json("latency")
    expect(result["quality"], pid_namespace=True, only_cpus="1")
    row = sleeper(result, "outsider")
    assert row["pid"] is None and row["wake_ns"]["max"], row
    assert not select(result["timers"], owner="[idle]", function="hrtimer_wakeup")


@needs("gaps")
def switch_output():
    "with --switch-output, a loss is charged to its own file"
    first, last = (Recording(path, None).json("report")["quality"]
                   for path in sorted(DIR.glob("switch.*.data")))
    assert first["lost"] > 0 and last["lost"] == 0, (first, last)


@needs("gaps")
def waiting():
    "without a command, record says that it is waiting, and nothing about schedstats"
    text = (DIR / "waiting.log").read_text()
    assert "Waiting for Ctrl-C" in text and "schedstat" not in text, text


@needs("gaps")
def threads():
    "a compressed directory is read in time order, with nothing unpaired but for a loss"
    times = re.findall(r"([\d.]+):", output(PERF, "script", "threads", "--ns", "-F", "time"))
    assert times and list(map(float, times)) == sorted(map(float, times))
    quality = carried("threads").json("report")["quality"]
    assert quality["armed"] > 1000 and (quality["lost"] or not quality["unpaired"]), quality


@needs("gaps")
def cut_directory():
    "a directory with a file that is cut off, empty or missing is refused"
    cut = DIR / "cut"
    for size in (1001, 0, None):
        shutil.rmtree(cut, ignore_errors=True)
        shutil.copytree(DIR / "threads.data", cut)
        largest = max(cut.glob("data.*"), key=lambda path: path.stat().st_size)
        os.unlink(largest) if size is None else os.truncate(largest, size)
        Recording(cut, None).refuses("cut off", "report")


@needs("modes")
def cut_pipe():
    "a real pipe that lacks its last byte gives the same timers"
    result = subprocess.run([PERF, "timer", "report", "-x", ",", "-i", "-"], capture_output=True,
                            input=(DIR / "pipe.data").read_bytes()[:-1], check=True)
    assert result.stdout.decode() == carried("pipe").text("report", "-x", ",")
    assert b"is cut off" in result.stderr


@needs("hotplug")
def online():
    "a CPU that goes offline or comes online is named"
    for name in ("hotplug", "online"):
        expect(carried(name).json("report")["quality"], hotplugged_cpus="1")
    expect(carried("oracles").json("report")["quality"], hotplugged_cpus=None)


run_tests(TESTS, NAME)
