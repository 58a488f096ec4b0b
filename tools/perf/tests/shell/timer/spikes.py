#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""spikes.py DIR NAME HZ TRAIT... : the causes that planted.c has planted, and whose timers.

The machine can be held up at any point, which adds delays of its own.
"""

import collections
import functools
import json
import pathlib
import re

from harness import MS, PERF, expect, one, run_tests, select
from recorded import DIR, NAME, TESTS, carried, needs, output

HOG = ("task", "hog")
IRQS_OFF = ("irqs_off", "hog_irqs_off")
BY_TASKS = {"task": [HOG], "relay": [HOG]}
BY_MODULE = {
    "irqs_off": [IRQS_OFF], "preempt_off": [("preempt_off", "hog_preempt_off")],
    "bh_off": [("preempt_off", "hog_bh_off")], "hrtimer": [("timer", "hog_hrtimer")],
    "wheel": [("timer", "hog_wheel")], "tasklet": [("softirq", "hog_tasklet")],
    "irq": [("irq", "hog_irq")], "ipi": [("irq", "hog_ipi")], "irq_work": [("unknown", None)],
    "idle": [("idle_exit", None)],
    "irqs_off+task": [IRQS_OFF, HOG],
}


@functools.cache
def worst():
    return carried("causes").json("latency", "--top", "100000")["worst"]


def key(share):
    return share["kind"], share["name"] and share["name"].split(".")[0]


def add_test(cause, wanted, *traits):
    def test():
        cases = select(worst(), owner=cause)
        found = [case for case in cases
                 if set(wanted) <= {key(s) for s in case["held_by"] if s["ns"] > 30 * MS}]
        assert len(found) >= 2, [case["held_by"][:3] for case in cases[:4]]
    test.__doc__ = f"{cause} is found as " + " and ".join(kind for kind, _ in wanted)
    needs("causes", *traits)(test)


for planted, shares in BY_TASKS.items():
    add_test(planted, shares)
for planted, shares in BY_MODULE.items():
    add_test(planted, shares, "module")


@needs("causes")
def sums():
    "the shares of each delay add up, the command's timers come first, and slack is a cause"
    for case in worst():
        shares = [share["ns"] for share in case["held_by"]]
        assert shares == sorted(shares, reverse=True) and case["cause"] == case["held_by"][0]
        assert case["total_ns"] in (None, sum(shares)), case
    ours = [case["of_command"] for case in worst()]
    assert ours[0] and ours == sorted(ours, reverse=True)
    assert any(case["cause"]["kind"] == "slack" for case in select(worst(), owner="slack"))


@needs("causes")
def timeline():
    "in a real timeline the slices of each track nest, and the hog is there"
    events = json.loads(carried("causes").text("report", "--trace-json"))["traceEvents"]
    open_until = collections.defaultdict(list)
    for start, negative, track in sorted((round(e["ts"] * 1000), -round(e["dur"] * 1000), e["tid"])
                                         for e in select(events, ph="X")):
        ends = open_until[track]
        while ends and ends[-1] <= start:
            ends.pop()
        assert not ends or start - negative <= ends[-1], (track, start)
        ends.append(start - negative)
    assert any(e["dur"] > 30000 for e in select(events, ph="X", name="hog"))
    assert select(events, ph="b", name="relay late: task hog")


@needs("owners")
def sites():
    "each site is the program's own function and line, past the C library"
    source = (pathlib.Path(__file__).parent / "sites.c").read_text().splitlines()
    nap, poll = (i + 1 for i, line in enumerate(source) if "/* site */" in line)
    args = ("--comm", "sites", "--function", "hrtimer_wakeup")
    rows = carried("sites").json("report", "-s", "site", *args)["timers"]
    assert [(row["site"], row["armed"]) for row in rows] == [
        (f"nap (sites.c:{nap})", 3), (f"wait_for_input (sites.c:{poll})", 1)], rows
    folded = carried("sites").text("report", "--folded", *args)
    assert re.search(r"^sites;.*main;nap;.*do_nanosleep;.*hrtimer_wakeup 3$", folded, re.M), folded


@needs("owners")
def cgroups():
    "a timer has its owner's cgroup, and the timeline has the workload's mark"
    rows = carried("sites").json("report", "-s", "cgroup,comm,function")["timers"]
    row = one(rows, owner="member", function="hrtimer_wakeup")
    assert row["cgroup"].startswith("/timer-test-") and row["armed"] == 2, row
    assert one(rows, owner="sites", function="hrtimer_wakeup")["cgroup"] != row["cgroup"]
    events = json.loads(carried("sites").text("report", "--trace-json"))["traceEvents"]
    assert select(events, ph="i", name="moved")


@needs("threshold")
def threshold():
    "each file of --threshold ends at its own spike, and has the cause that record named"
    said = re.findall(r"At ([\d.]+), a timer of task .*\n(Cause: .*)",
                      (DIR / "spikes.log").read_text())
    assert len(said) == 2, said
    for number, (time, sentence) in enumerate(said, 1):
        recording = carried(f"spike{number}")
        result = recording.json("latency", "--comm", "task", "--top", "1")
        case = one(result["worst"])
        assert case["delay_ns"] > 40 * MS and case["end_time"] // 1000 == int(time.replace(".", ""))
        assert case["of_command"]
        assert sentence in recording.text("latency", "--comm", "task", "--top", "1")
        expect(result["quality"], only_cpus="1", unnamed_functions=0)
        assert "timer:hrtimer_start" in output(PERF, "script", f"spike{number}", "-F", "event")


@needs("threshold")
def no_spike():
    "without a spike, --threshold writes nothing"
    assert not (DIR / "none.data").exists()
    assert "nothing was written" in (DIR / "none.log").read_text()


run_tests(TESTS, NAME)
