#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""gaps.py DIR: made-up recordings that lack something, which the reports must say."""

import json
import pathlib
import subprocess
import sys

from harness import MS, PERF, Recording, expect, one, run_tests, select, tests_in
from stream import HARD, MODE_HARD, PINNED, T0, Stream

DIR = pathlib.Path(sys.argv[1])


def sleeps(s, times, **where):
    for due in times:
        s.hr_start(due - 100, due, **where)
        s.hr_expire(due + 10, due, **{**where, "tid": 0})


def test_symbols():
    "a recording carries its function names, and --kallsyms overrides them"
    s = Stream()
    sleeps(s, [MS])
    s.hr_start(2 * MS, 3 * MS, addr=0x1100, function="tick_nohz_handler", tid=0,
               mode=PINNED | MODE_HARD)
    bare = Recording(s.write(DIR).path, "/dev/null").json("report")["timers"]
    assert sorted(row["owner"] for row in bare) == ["[kernel]", "alice"]

    s.notes("unknown key", f"f {s.text + 0x100:x} carried", "f 300 tick_nohz_handler")
    given = s.write(DIR)
    result = Recording(given.path, None).json("report")
    assert [(row["function"], row["owner"]) for row in result["timers"]] == [
        ("carried", "alice"), ("tick_nohz_handler", "[tick]")]
    expect(result["quality"], unnamed_functions=0)
    assert select(given.json("report")["timers"], function="fn")


def test_own_wakeup():
    "a start that is missing is unpaired, unless waking perf can have hidden it"
    for function, unpaired in (("fn", 1), ("hrtick", 0)):
        s = Stream()
        s.hr_start(0, MS, function=function)
        s.hr_expire(MS, MS, function=function)
        s.hr_expire(3 * MS, 3 * MS, function=function)
        expect(s.write(DIR).json("report")["quality"], unpaired=unpaired, armed_unseen=1)


def test_edges():
    "events are unpaired only while all CPUs are being recorded"
    for notes, unpaired in (((), 3), ((f"start {T0 + MS}", f"end {T0 + 8 * MS}"), 1)):
        s = Stream()
        for addr, first, second in ((0x100, 0, 2 * MS), (0x200, 3 * MS, 4 * MS),
                                    (0x300, 5 * MS, 9 * MS)):
            s.wheel_start(first, 100, addr=addr)
            s.wheel_start(second, 100, addr=addr)
        s.notes(*notes)
        expect(s.write(DIR).json("report")["quality"], unpaired=unpaired, discarded=3)


def test_earlier_loss():
    "a loss that is reported at the start of a file belongs to the one before"
    for earlier, lost in ((0, 12), (1, 5)):
        s = Stream()
        s.lost(1, 1, 7)
        sleeps(s, [MS], cpu=1)
        s.lost(2 * MS, 1, 5)
        s.notes(f"earlier_files {earlier}")
        expect(s.write(DIR).json("report")["quality"], lost=lost)


def test_missed():
    "missed hits and BPF programs are in the quality"
    s = Stream()
    sleeps(s, [MS])
    expect(s.write(DIR).json("report")["quality"], missed=None, bpf_tracepoints=0)
    s.notes("bpf_tracepoints 2")
    assert "0 lost, some may be missed" in s.write(DIR).text("report")
    s.update(4, s.pack("QQQQ", 0, 40, 2, 0))
    expect(s.write(DIR).json("report")["quality"], missed=42, bpf_tracepoints=2)
    assert "0 lost, 42 missed" in s.write(DIR).text("report")


def test_hotplug():
    "a CPU that comes or goes is named, and one for which a driver registers is not"
    s = Stream()
    sleeps(s, [MS])
    for cpu, target, step in ((0, 0, 190), (1, 233, 190), (2, 233, 1), (3, 0, 230)):
        s.event("cpuhp:cpuhp_enter", 2 * MS, cpu_=cpu, target=target, idx=step)
    expect(s.write(DIR).json("report")["quality"], hotplugged_cpus="2-3")


def test_some_cpus():
    "a woken task is not followed to a CPU that was not recorded"
    s = Stream()
    for due, away in ((MS, False), (5 * MS, True)):
        s.hr_start(due - 100, due, cpu=1)
        s.hr_entry(due + 10, due, cpu=1)
        s.event("sched:sched_waking", due + 20, pid=40, target_cpu=1, cpu=1, ctx=HARD, tid=20)
        if away:
            s.event("sched:sched_migrate_task", due + 25, pid=40, cpu=1, ctx=HARD, tid=20)
        s.hr_exit(due + 30, cpu=1)
        s.event("sched:sched_switch", due + 720, prev_pid=20, next_pid=40, cpu=1, tid=20)
    s.notes("cpu 1")
    result = s.write(DIR).json("timehist")
    assert [i["wake_ns"] for i in result["instances"]] == [700, None]
    expect(result["quality"], only_cpus="1")


def test_namespace():
    "in a pid namespace, tasks outside are not the idle task, and woken tasks have names"
    s = Stream()
    for due, where, name in ((MS, {"tid": 10, "global_tid": 500}, b"alice"),
                             (3 * MS, {"tid": 0, "global_tid": 20}, b"stranger"),
                             (5 * MS, {"tid": 0, "global_tid": 20}, b"stranger")):
        woken = where["global_tid"]
        s.hr_start(due - 100, due, **where)
        s.hr_entry(due + 10, due, tid=0)
        s.event("sched:sched_waking", due + 20, pid=woken, comm=name, ctx=HARD, tid=0)
        s.hr_exit(due + 30, tid=0)
        s.event("sched:sched_switch", due + 70, next_pid=woken, next_comm=name, tid=0)
    result = s.write(DIR).json("timehist")
    assert [(i["owner"], i["pid"], i["wakee"], i["wakee_tid"], i["wake_ns"])
            for i in result["instances"]] == [
        ("alice", 10, "alice", 10, 50), ("[outside]", None, "stranger", None, 50),
        ("stranger", None, "stranger", None, 50)]
    expect(result["quality"], pid_namespace=True)


def test_kernel_thread():
    "a new kernel thread has its own name, which no COMM record gives"
    s = Stream()
    s.event("task:task_newtask", 0, pid=77, comm=b"worker")
    sleeps(s, [MS], tid=77)
    expect(one(s.write(DIR).json("report")["timers"]), owner="worker")


def test_overwrite():
    "overwritten rings are reported for the span that they share, with the names of the dead"
    s = Stream(overwrite=True)
    sleeps(s, range(MS, 101 * MS, MS), addr=0x100)
    sleeps(s, [90 * MS + i * MS // 10 for i in range(101)], addr=0x200, cpu=1, tid=77)
    s.event("sched:sched_process_exit", 100 * MS + 200, comm=b"gone", cpu=1, tid=77)
    sleeps(s, [99 * MS], addr=0x300, cpu=2, tid=20)
    s.lost_at_end(9)
    s.notes("ring_bytes 32768")
    result = s.write(DIR).json("report")
    expect(result["params"], start_time=T0 + 90 * MS - 100)
    expect(result["quality"], overwritten=True, lost=0, unpaired=0)
    assert round(one(result["timers"], owner="gone")["armed_per_s"], -2) == 10100
    expect(one(result["timers"], owner="alice"), armed=11)


def test_tick_phase():
    "JSON gives the tick offset its sign"
    s = Stream()
    s.inject(12, -5)
    subprocess.run([PERF, "data", "convert", "-f", "-i", s.write(DIR).path, "--to-json",
                    DIR / "phase.json"], stdin=subprocess.DEVNULL, capture_output=True, check=True)
    expect(one(json.loads((DIR / "phase.json").read_text())["injected"]), value=-5)


run_tests(tests_in(globals()), "gaps")
