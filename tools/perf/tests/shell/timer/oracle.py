#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""oracle.py DIR NAME HZ TRAIT... : compare what record.sh recorded with its own logs.

The machine can be held up at any point, so times are only bracketed.
"""

import collections
import json
import os
import re

from harness import MS, PERF, SECOND, US, Skip, expect, one, run_tests, select
from recorded import (DIR, HZ, LOWRES, NAME, PATCHED, PERIODIC, TESTS, needs, output, script,
                      view)

TICK = SECOND // HZ


def instances(**wanted):
    return select(view("oracles", "timehist")["instances"], **wanted)


def totals(keys=("armed", "rearmed", "cancelled", "expired"), **wanted):
    rows = select(view("oracles", "report")["timers"], **wanted)
    return [sum(row[key] for row in rows) for key in keys]


def log(name):
    lines = collections.defaultdict(list)
    for line in (DIR / f"{name}.log").read_bytes().decode().splitlines():
        key = re.match(r"[a-z_ ]*", line)[0]
        lines[key.strip()].append([int(word) for word in line[len(key):].split()])
    return lines


@needs("oracles")
def parameters():
    "the report has the machine's HZ, and names the fields that its kernel lacks"
    report = view("oracles", "report")
    expect(report["params"], hz=HZ, tick_ns=TICK, hrtimer_res_ns=TICK if LOWRES else 1)
    phase = None if PERIODIC else "injected" if PATCHED else None if LOWRES else "fitted"
    expect(report["quality"], lost=0, hz_source="injected" if PATCHED else "header",
           phase_source=phase)
    assert ("hrtimer_expire_entry.expires" in report["quality"]["missing_fields"]) != PATCHED
    assert bool(report["quality"]["missing_fields"]) != PATCHED


@needs("module")
def module_counts():
    "the module's counts match exactly"
    counts = {key.split()[1]: value[0] for key, value in log("module").items() if "count" in key}
    counts["hr_early"][0] -= 1  # Its first start came before the recording.
    assert len(counts) == 16 and counts["hr_storm"][0] == 600
    for name, wanted in counts.items():
        got = totals(function=f"oracle_{name}")
        assert got == wanted, (name, got, wanted)
    assert totals(["armed_unseen"], function="oracle_hr_early", owner=None) == [1]
    assert totals(["discarded"], function="oracle_hr_storm") == [0]


@needs("module")
def module_times():
    "deadline <= entry event <= the module's entry <= its exit <= exit event"
    books = log("module")
    phase = books["phase"][0][0] // TICK * TICK
    checked = 0
    for key, runs in books.items():
        if not key.startswith("run"):
            continue
        name = key.split()[1]
        found = instances(function=f"oracle_{name}", outcome="expired")
        assert len(found) == len(runs), name
        for got, (deadline, entry, leave) in zip(found, runs):
            assert got["deadline"] <= got["end_time"] <= entry <= leave <= got["exit_time"], got
            assert got["late_ns"] == got["end_time"] - max(got["deadline"], got["arm_time"]), got
            if name.startswith("hr"):
                expect(got, deadline=deadline)
            elif view("oracles", "report")["quality"]["phase_source"]:
                expect(got, deadline=phase + deadline * TICK)
            checked += 1
    assert checked == 30, checked


@needs("module")
def module_causes():
    "time behind a callback, with interrupts off and with bottom halves off is seen"
    second = one(instances(function="oracle_hr_second"))
    assert second["queued_ns"] >= 2 * MS, second
    expect(second["preceding1"], function="oracle_hr_first")
    assert one(instances(function="oracle_hr_irqs_off"))["late_ns"] >= 5 * MS
    soft, hard, wheel = (one(instances(function=f"oracle_{name}"))
                         for name in ("hr_bh_soft", "hr_bh_hard", "wheel_bh"))
    assert (soft["context"], hard["context"]) == ("soft", "hard")
    assert soft["end_time"] >= hard["end_time"] + 5 * MS
    assert LOWRES and not PATCHED or PERIODIC or wheel["late_ns"] >= 5 * MS, wheel


@needs("module")
def module_attribution():
    "owners, callers, classes, missed periods and rounding are the module's"
    expect(one(instances(function="oracle_hr_from_irq")), owner="[irq]", pid=None)
    for restart in instances(function="oracle_hr_restart"):
        expect(restart, owner="sh", pinned=True, context="soft")
    assert totals(["missed_periods"], function="oracle_hr_restart") == [3]
    expect(one(instances(function="oracle_wheel_deferrable")), **{"class": "deferrable"})
    assert {i["caller"].split(".")[0] for i in instances(function="oracle_wheel_ops")} <= {
        "wheel_arm", "operations", "run_scenarios", "oracle_write"}
    bucket = instances(function="oracle_wheel_bucket")
    assert len(bucket) == 2 or bucket[0]["slack_ns"] == (5 if PATCHED else 8) * TICK, bucket


@needs("oracles")
def sleeps():
    "sleeps on four clocks are counted, and no later than their sleepers measured"
    for name in ("monotonic", "realtime", "boottime", "tai", "slack"):
        found, books = instances(owner=name, function="hrtimer_wakeup"), log("user")[name]
        assert len(found) == len(books) == 5, (name, found)
        for got, (deadline, after, woke) in zip(found, books):
            expect(got, clock=name.replace("slack", "monotonic"),
                   granted_ns=20 * MS if name == "slack" else 50 * US)
            if got["outcome"] == "expired":
                assert got["end_time"] <= woke and got["late_ns"] + got["slack_ns"] <= after, got
            if got["clock"] == "monotonic":
                expect(got, deadline=deadline + got["granted_ns"])


@needs("oracles")
def past_and_step():
    "neither a past deadline nor a clock step is lateness"
    past = one(instances(owner="past", function="hrtimer_wakeup"))
    expect(past, armed_in_past=True)
    assert (past["late_ns"] or 0) <= past["end_time"] - past["arm_time"], past
    expect(one(instances(owner="stepped", function="hrtimer_wakeup")), outcome="expired",
           clock_stepped=True, late_ns=None)


@needs("oracles")
def periodic():
    "timerfd and POSIX timers miss the periods that their consumers were told of"
    for name, function in (("timerfd", "timerfd_tmrproc"), ("posix", "posix_timer_fn")):
        ticks = [line[0] for line in log("user")[name]]
        found = sorted(instances(owner=name, function=function), key=lambda i: i["arm_time"])
        assert len(found) == 6 and max(ticks) >= 4, (found, ticks)
        missed = sum(i["missed_periods"] or 0 for i in found)
        assert missed == sum(ticks) - 5 if ticks[0] == 1 else missed <= sum(ticks) - 5, found


@needs("oracles")
def itimers():
    "the three itimers' counts match exactly"
    for name in ("real", "virtual", "prof"):
        assert log("user")[name] == [[3]]
        got = totals(owner=name, type=f"ITIMER_{name.upper()}")
        assert got == [6, 1, 2, 3], (name, got)


@needs("oracles")
def wake_latency():
    "a sleeper's wait behind a real-time task is bracketed"
    (start, end), (deadline, _, woke) = log("user")["hog"][0], log("user")["victim"][0]
    got = one(instances(owner="victim", function="hrtimer_wakeup"))
    if start < deadline and woke > end:
        expect(got, wakee="victim", interrupted="hog")
        assert end <= deadline + got["total_ns"] <= woke, got
    else:
        assert got["end_time"] <= woke


@needs("oracles")
def odd_name():
    "a task's name survives, and idle exits are charged to timers"
    assert totals(["armed"], owner='="a,\\\n\x1b[2J\ufffd\xe9\ufffd\ufffd',
                  function="hrtimer_wakeup") == [5]
    cpus = view("oracles", "wakeups")["cpus"]
    assert all(cpu["by_timers"] <= cpu["idle_exits"] + 1 for cpu in cpus), cpus
    assert sum(cpu["by_timers"] for cpu in cpus) > 0


@needs("cyclictest")
def cyclictest():
    "cyclictest's wake-ups are all there, each no later than it measured"
    theirs = [int(m[1]) for m in re.finditer(r"^ *0: *\d+: *(\d+)$",
                                             (DIR / "cyclictest.log").read_text(), re.M)]
    ours = select(view("cyclictest", "timehist")["instances"], owner="cyclictest",
                  function="hrtimer_wakeup")
    ours = [i for i in ours if i["tid"] != i["pid"]]
    assert len(ours) == 200 and 0 < len(theirs) <= 200, (len(ours), len(theirs))
    for got, measured, following in zip(ours, theirs, ours[1:]):
        woke = got["deadline"] - got["granted_ns"] + measured
        assert got["end_time"] <= woke <= following["arm_time"], (got, measured)
        assert got["total_ns"] is None or got["total_ns"] <= measured, (got, measured)
    assert any(i["wake_ns"] for i in ours)


@needs("loss")
def loss():
    "loss is reported, and no latency spans one"
    result = view("loss", "timehist")
    assert result["quality"]["lost"] > 0
    holes = [int(m[1] + m[2]) for m in re.finditer(
        r"(\d+)\.(\d+): PERF_RECORD_LOST", script(PERF, "loss", "--ns", "--show-lost-events"))]
    assert holes
    for got in result["instances"]:
        if got["late_ns"] is not None:
            since = got["arm_time"] or got["end_time"] - got["late_ns"]
            assert not any(since < hole <= got["end_time"] for hole in holes), got


@needs("modes")
def modes():
    "pipes, Ctrl-C, --expiry-only and time namespaces work"
    piped = json.loads((DIR / "pipe.json").read_text())
    assert select(piped["timers"], owner="sleep", function="hrtimer_wakeup", armed=1), piped
    assert piped["quality"] == view("pipe", "report")["quality"]
    expect(piped["params"], hz=HZ)
    assert select(view("interrupted", "report")["timers"], owner="sleep")
    only = view("expiry-only", "report")
    expect(only["quality"], armed=0, unpaired=0)
    assert any(row["late_ns"]["count"] for row in select(only["timers"], type="HRTIMER")) == PATCHED
    offset = re.search(r"boottime = (-?\d+) ns", script(PERF, "timens", "--header-only"))
    assert abs(int(offset[1])) < 100 * SECOND, offset


@needs("modes")
def no_inject():
    "an unpatched perf reads all of a --no-inject recording"
    for name in ("no-inject", "no-inject-pipe"):
        report = view(name, "report")
        expect(report["params"], hz=HZ)
        expect(report["quality"], hz_source="header")
        if "OLD_PERF" not in os.environ:
            raise Skip("OLD_PERF does not name a perf without PERF_RECORD_INJECT")
        assert script(os.environ["OLD_PERF"], name).count(" timer:") == report["quality"]["events"]


@needs("top")
def top():
    "top shows a running task's timer, for as many screens as it is told"
    text = (DIR / "top.txt").read_text()
    screens = text.split("Timers that ended")[1:]
    assert len(screens) == 2 and "the counts balance" in text, text
    assert re.search(r"^hrtimer_wakeup +HRTIMER cyclictest +\d+ +[1-9]", text, re.M), text
    assert max(map(len, text.splitlines())) <= 100


@needs("refusals")
def allowed():
    "the advice on permissions lets an ordinary user record"
    assert select(view("allowed", "report")["timers"], owner="sleep", function="hrtimer_wakeup")


@needs("formats")
def formats():
    "libtraceevent decodes the new fields, and an alarm is traced with its new expiry"
    text = script(PERF, "oracles", "-F", "event,trace")
    text = re.sub(" +$", "", text, flags=re.M)
    assert "FAILED TO PARSE" not in text
    for pattern in (r"timer_cancel: .* reason=delete$", r"reason=rearm$", r"reason=expire$",
                    r"timer:timer_expire_entry: .* expires=\d+ cpu=0 flags=D\|P$",
                    r"hrtimer_expire_entry: .* softexpires=\d+ now_mono=\d+ clockid=CLOCK_TAI$",
                    r"mode=ABS was_armed=0 flags=SOFT\|RESTART offset=0 clockid=CLOCK_MONOTONIC "
                    r"base_cpu=0$", r"mode=ABS\|PINNED\|HARD was_armed=1 flags=ARMED "):
        assert re.search(pattern, text, re.M), pattern
    expires = (DIR / "alarm.log").read_text().strip()
    assert re.search(f"alarmtimer_start: .* expires:{expires} ", script(PERF, "formats"))


@needs("formats")
def converted():
    "perf data convert shows the new hrtimer fields, whatever plugins the host has"
    path = DIR / "formats.json"
    output(PERF, "data convert", "formats", "--to-json", path)
    fields = {key for sample in json.loads(path.read_text())["samples"] for key in sample}
    assert {"offset", "base_cpu", "now_mono"} <= fields, fields


@needs("hotplug")
def hotplug():
    "a timer that moves off a dying CPU is armed once and cancelled once"
    result = view("hotplug", "timehist")
    expect(one(result["instances"], function="oracle_wheel_offline"), outcome="cancelled",
           owner="sh", base_cpu=0)
    assert result["quality"]["migrated"] > 0


run_tests(TESTS, NAME)
