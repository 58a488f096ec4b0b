#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Orders of events that mislead a plain reading of the tracepoints, with exact results."""

import pathlib
import sys

from harness import MS, SECOND, US, expect, one, run_tests, select, tests_in
from stream import (DEFERRABLE, DELETE, EVENTS, EXPIRE, HARD, MIGRATE, MODE_HARD, MODE_SOFT, OLD,
                    PATCHED, PINNED, REALTIME_OFFSET, REARM, REL, SOFT, STOCK, T0, TICK, Stream)

DIR = pathlib.Path(sys.argv[1])


def read(stream, *args, unpaired=0):
    result = stream.write(DIR).json("timehist", *args)
    expect(result["quality"], unpaired=unpaired)
    return result["instances"]


def column(items, key):
    return [item[key] for item in items]


def test_wheel_dequeues(kernel):
    "the wheel's cancel event is a cancellation only if nothing follows from it"
    s = Stream(kernel)
    s.wheel_start(0, 5)
    s.wheel_cancel(10, REARM)
    s.wheel_start(11, 8)
    s.wheel_cancel(20, DELETE)
    s.event("timer:timer_init", 25, timer=0x9990)
    s.wheel_start(30, 2)
    s.wheel_cancel(3 * TICK, EXPIRE, ctx=SOFT)
    s.hr_expire(3 * TICK + 10, 3 * TICK)
    s.wheel_expire(3 * TICK + 500, 2, dequeue=False)
    s.wheel_start(4 * TICK, 100)
    assert column(read(s, "--type", "timer"), "outcome") == [
        "rearmed", "cancelled", "expired", "pending"]


def test_delete_then_add(kernel):
    "a delete and an add are a re-arm unless the kernel says otherwise"
    s = Stream(kernel)
    s.wheel_start(0, 5)
    s.wheel_cancel(10, DELETE)
    s.wheel_start(20, 8)
    expect(read(s)[0], outcome="cancelled" if kernel == PATCHED else "rearmed")


def test_hrtimer_outcomes(kernel):
    "hrtimers are re-armed, cancelled, expired or already due"
    s = Stream(kernel)
    s.hr_start(0, MS)
    s.hr_start(10, 2 * MS, was_armed=1)
    s.event("timer:hrtimer_cancel", 20, hrtimer=0x1000)
    s.event("timer:hrtimer_setup", 25, hrtimer=0x1000, clockid=1)
    s.hr_start(30, 3 * MS)
    s.hr_expire(3 * MS + 7, 3 * MS)
    s.hr_start(5 * MS, 4 * MS)
    s.event("timer:hrtimer_start_expired", 5 * MS + 5, hrtimer=0x1000)
    found = read(s)
    assert column(found, "outcome") == ["rearmed", "cancelled", "expired", "already_due"]
    assert column(found, "late_ns") == [None, None, 7, None]
    expect(found[3], timeout_ns=-MS, armed_in_past=True)


def test_migration(kernel):
    "a timer keeps its owner when its CPU goes offline"
    s = Stream(kernel)
    s.hr_start(0, MS, cpu=1)
    s.wheel_start(5, 2, flags=1, cpu=1)
    s.hr_start(100, MS, was_armed=1, flags=8, cpu=1, tid=30)
    s.wheel_cancel(200, MIGRATE, tid=20)
    s.wheel_start(201, 2, tid=20)
    s.hr_expire(MS, MS)
    s.wheel_expire(3 * TICK, 2)
    assert [(i["owner"], i["arm_time"] - T0) for i in read(s)] == [("alice", 0), ("alice", 5)]


def test_past(kernel):
    "a deadline in the past does not make a timer late by the uptime"
    s = Stream(kernel)
    s.hr_start(0, 1 - T0, slack=50 * US)
    s.hr_expire(900, 1 - T0, slack=50 * US)
    s.wheel_start(TICK + 5, -1000, bucket=2)
    s.wheel_expire(2 * TICK + 9, -1000, bucket=2)
    hr, wheel = read(s)
    expect(hr, late_ns=900, slack_ns=0, armed_in_past=True)
    expect(wheel, late_ns=9, slack_ns=TICK, armed_in_past=True)


def test_same_bucket(kernel):
    "a silent mod_timer() changes the rounding and not the lateness"
    s = Stream(kernel)
    s.wheel_start(0, 80, bucket=88)
    s.wheel_expire(88 * TICK + 70, 83, bucket=88)
    expect(one(read(s)), late_ns=70, slack_ns=(5 if kernel == PATCHED else 8) * TICK,
           timeout_ns=80 * TICK, run_ns=100)


def test_restart(kernel):
    "a restart inherits the owner and the mode, and shows missed periods"
    s = Stream(kernel)
    s.hr_start(0, MS, mode=PINNED | MODE_SOFT, flags=2)
    for due, then in ((1, 2), (2, 5), (5, 6)):
        s.hr_expire(due * MS, due * MS, ctx=SOFT)
        s.hr_start(due * MS + 200, then * MS, flags=6, ctx=SOFT, tid=20)
    found = read(s)
    for instance in found:
        expect(instance, owner="alice", pinned=True, context="soft")
    assert column(found, "missed_periods") == [None, 0, 2, 0]


def test_slow_consumer(kernel):
    "a timerfd that is read late shows the gap, and keeps its owner"
    s = Stream(kernel)
    s.event("timer:hrtimer_setup", 0, hrtimer=0x1000, clockid=1)
    s.hr_start(1, MS, function="timerfd_tmrproc")
    for due, read_at in ((1, 1), (2, 6)):
        s.hr_expire(due * MS, due * MS, function="timerfd_tmrproc")
        s.hr_start(read_at * MS + 500, (read_at + 1) * MS, function="timerfd_tmrproc", tid=20)
    expect(read(s)[2], owner="alice", missed_periods=4, rearm_delay_ns=4 * MS + 500)


def test_race(kernel):
    "a start between the dequeue and the callback belongs to the next expiry"
    s = Stream(kernel)
    s.hr_start(0, MS)
    s.wheel_start(1, 1)
    if kernel == OLD:
        s.event("timer:hrtimer_cancel", MS + 10, hrtimer=0x1000, ctx=HARD)
    s.hr_start(MS + 20, 3 * MS, cpu=1, tid=20)
    s.hr_expire(MS + 30, MS, batch=MS + 5, dequeue=False)
    s.hr_expire(3 * MS + 4, 3 * MS)
    s.wheel_cancel(2 * TICK + 10, EXPIRE, ctx=SOFT)
    s.wheel_start(2 * TICK + 20, 5, cpu=1, tid=20)
    s.wheel_expire(2 * TICK + 30, 1, dequeue=False)
    assert [(i["owner"], i["late_ns"]) for i in read(s)] == [
        ("alice", 30), ("bob", 4), ("alice", 30), ("bob", None)]


def test_nesting(kernel):
    "a hard callback's time is taken out of the soft one that it interrupts"
    s = Stream(kernel)
    s.wheel_entry(TICK, 0)
    s.hr_expire(TICK + 100, TICK, run=700)
    s.wheel_exit(TICK + 1000)
    assert column(read(s), "run_ns") == [300, 700]


def test_reuse(kernel):
    "an address that is used again is another timer, and the expiry names the function"
    s = Stream(kernel)
    s.hr_start(0, MS)
    s.hr_expire(MS, MS, function="other")
    s.event("timer:hrtimer_setup", 2 * MS, hrtimer=0x1000, clockid=1, tid=20)
    s.hr_start(2 * MS + 1, 3 * MS, function="hrtimer_wakeup", tid=20)
    s.hr_expire(3 * MS, 3 * MS, function=0)
    assert [(i["function"], i["owner"]) for i in read(s)] == [
        ("other", "alice"), ("hrtimer_wakeup", "bob")]


def test_armed_before(kernel):
    "a timer armed before the recording has no owner, and no lateness of 0"
    s = Stream(kernel)
    s.hr_expire(MS + 40, MS)
    s.hr_expire(2 * MS, 1 - T0, addr=0x1100)
    s.wheel_expire(TICK + 60, 0)
    found = read(s)
    assert column(found, "owner") == [None] * 3
    assert column(found, "late_ns") == [40 if kernel == PATCHED else None, None, 60]
    expect(found[2], **{"class": "normal" if kernel == PATCHED else None})


def test_loss(kernel):
    "a re-arm lost on another CPU gives no latency, even if the loss is reported later"
    s = Stream(kernel)
    s.hr_start(0, MS)
    s.event("timer:timer_init", 10, timer=0x9990, cpu=1)
    s.hr_expire(900 * MS + 5, 900 * MS)
    s.lost(SECOND, 1, 7)
    s.hr_start(2 * SECOND, 3 * SECOND)
    s.hr_expire(3 * SECOND + 8, 3 * SECOND)
    found = read(s)
    assert column(select(found, outcome="expired"), "late_ns") == [None, 8]
    expect(one(found, arm_time=T0), outcome="discarded")
    assert not select(found, outcome="cancelled")
    recording = s.write(DIR)
    data, recording.path = pathlib.Path(recording.path).read_bytes(), "-"
    piped = recording.json("timehist", input=data)
    assert piped["instances"] == found and piped["quality"]["lost"] == 7


def test_loss_at_end(kernel):
    "a loss that the ring never reported counts too"
    s = Stream(kernel)
    s.hr_start(0, MS)
    s.event("timer:timer_init", 10, timer=0x9990, cpu=1)
    s.hr_expire(900 * MS + 5, 900 * MS)
    s.lost_at_end(3)
    expect(one(read(s), outcome="expired"), late_ns=None)
    expect(s.write(DIR).json("report")["quality"], lost=3, expired=1)


def test_silent_drop(kernel):
    "events that contradict each other are counted as unpaired"
    s = Stream(kernel)
    s.hr_start(0, MS)
    s.hr_start(2 * MS, 3 * MS)
    s.hr_expire(3 * MS + 6, 3 * MS)
    s.hr_exit(4 * MS)
    expect(one(read(s, unpaired=2), outcome="expired"), late_ns=6)


def test_slack(kernel):
    "slack is not lateness, and queueing is part of it"
    s = Stream(kernel)
    s.hr_start(0, MS, slack=50 * US)
    s.hr_start(1, MS, slack=10 * US, addr=0x1100, function="other")
    s.hr_expire(MS + 20 * US, MS, slack=50 * US, run=2 * MS)
    s.hr_expire(3 * MS + 30 * US, MS, slack=10 * US, batch=MS + 20 * US, addr=0x1100,
                function="other")
    first, second = read(s)
    expect(first, slack_ns=20 * US, late_ns=0, total_ns=2 * MS + 20 * US)
    expect(second, slack_ns=10 * US, late_ns=2 * MS + 20 * US, queued_ns=2 * MS + 10 * US,
           preceding1={"function": "fn", "run_ns": 2 * MS})


def test_clocks(kernel):
    "each timer is judged in its own clock, and not across a step"
    s = Stream(kernel)
    wall = {"offset": REALTIME_OFFSET, "clockid": 0}
    s.event("timer:hrtimer_setup", 0, hrtimer=0x1000, clockid=0, mode=REL)
    s.hr_start(1, MS, mode=REL)
    s.hr_expire(MS + 3, MS)
    s.event("timer:hrtimer_setup", 2 * MS, hrtimer=0x1000, clockid=0)
    s.hr_start(2 * MS, 3 * MS, **wall)
    s.hr_expire(3 * MS + 4, 3 * MS, **wall)
    s.hr_start(4 * MS, 60 * SECOND, **wall)
    s.hr_expire(5 * MS, -40 * SECOND, offset=REALTIME_OFFSET + 100 * SECOND, clockid=0)
    relative, absolute, stepped = read(s)
    expect(relative, clock="monotonic", late_ns=3, timeout_ns=MS - 1)
    expect(absolute, clock="realtime", late_ns=4, timeout_ns=MS)
    expect(stepped, late_ns=None, clock_stepped=True)


def test_other_perf_clock(kernel):
    "without -k mono, what compares two clocks is unknown"
    s = Stream(kernel, monotonic=False)
    s.hr_start(0, 7 * SECOND)
    s.hr_expire(MS, 7 * SECOND, batch=7 * SECOND + 12)
    expect(one(read(s)), late_ns=12, queued_ns=None, timeout_ns=None)


def test_contexts(kernel):
    "hard and soft expiries get separate rows, whatever the mode says"
    s = Stream(kernel)
    for i, ctx in enumerate((HARD, SOFT)):
        s.hr_start(2 * i * MS, (2 * i + 1) * MS)
        s.hr_expire((2 * i + 1) * MS, (2 * i + 1) * MS, ctx=ctx)
    assert sorted(column(s.write(DIR).json("report")["timers"], "context")) == ["hard", "soft"]


def test_clamped(kernel):
    "a timeout beyond the wheel has no negative rounding, and KTIME_MAX is never"
    s = Stream(kernel)
    s.wheel_start(0, 10**9, bucket=10)
    s.wheel_expire(10 * TICK + 1, 10**9, bucket=10)
    s.hr_start(SECOND, 2**63 - 1 - T0)
    wheel, never = read(s)
    expect(wheel, clamped=True, slack_ns=None, late_ns=1)
    expect(never, timeout_ns=None, deadline=None)


def test_stale_jiffies(kernel):
    "lateness is right while jiffies stand still, by an injected or a fitted offset"
    s = Stream(kernel)
    if kernel == PATCHED:
        s.inject(12, T0 - s.j0 * TICK)
    else:
        s.wheel_start(5, 1)
    s.wheel_expire(5 * TICK + 123, 1, now=2)
    expect(one(read(s)), late_ns=3 * TICK + 123, deadline=T0 + 2 * TICK)


def test_low_resolution(kernel):
    "with a tick that may drift, the wheel is late in whole jiffies"
    s = Stream(kernel, resolution=TICK)
    s.wheel_expire(3 * TICK + 123, 1)
    expect(one(read(s)), late_ns=TICK)
    assert "Low resolution" in s.write(DIR).text("report")


def test_hz(kernel):
    "HZ comes from the file or from --hz, and never from this machine"
    s = Stream(kernel, params=False)
    s.wheel_start(0, 5)
    expect(one(read(s)), timeout_ns=None)
    expect(s.write(DIR).json("report")["params"], hz=None)
    expect(one(read(s, "--hz", "300")), timeout_ns=5 * 3333333)
    s.inject(1, 1000)
    expect(one(read(s)), timeout_ns=5 * MS)


def test_deferrable(kernel):
    "a deferrable timer is not the worst case"
    s = Stream(kernel)
    s.wheel_start(0, 1, flags=DEFERRABLE, function="other", addr=0x2100)
    s.wheel_start(1, 1)
    s.wheel_expire(2 * TICK + 5, 1)
    s.wheel_expire(SECOND, 1, flags=DEFERRABLE, function="other", addr=0x2100)
    result = s.write(DIR).json("latency")
    assert column(result["worst"], "function") == ["fn"]
    assert column(result["timers"], "class") == ["normal", "deferrable"]


def test_wrap(kernel):
    "32-bit jiffies wrap"
    s = Stream(kernel, bits=32, j0=2**32 - 3)
    s.wheel_start(0, 5)
    s.wheel_expire(6 * TICK + 77, 5)
    expect(one(read(s)), function="fn", timeout_ns=5 * TICK, late_ns=77, slack_ns=TICK)


def test_remote(kernel):
    "a timer can be armed, queued and run on different CPUs"
    s = Stream(kernel)
    s.wheel_start(0, 1, flags=1, cpu=2)
    s.wheel_expire(2 * TICK, 1, flags=1, cpu=3)
    expect(one(read(s)), arm_cpu=2, base_cpu=1, cpu=3)
    expect(one(s.write(DIR).json("report")["timers"]), remote_pct=100)


def test_itimers(kernel):
    "CPU itimers reload silently in CPU time, and ITIMER_REAL counts once"
    s = Stream(kernel)
    s.event("timer:itimer_state", 0, which=2, expires=10 * MS + TICK, value_nsec=10 * MS,
            interval_nsec=5 * MS)
    s.event("timer:itimer_expire", SECOND, which=2, pid=10, now=10 * MS + TICK + 3, ctx=HARD)
    s.event("timer:itimer_expire", 2 * SECOND, which=2, pid=10, now=15 * MS + TICK + 4, ctx=HARD)
    s.event("timer:itimer_state", 3 * SECOND, which=2)
    s.hr_start(4 * SECOND, 5 * SECOND, function="it_real_fn", mode=REL)
    s.event("timer:itimer_state", 4 * SECOND + 1, which=0, value_sec=1)
    s.hr_entry(5 * SECOND + 9, 5 * SECOND, function="it_real_fn")
    s.event("timer:itimer_expire", 5 * SECOND + 10, which=0, pid=10, ctx=HARD, tid=20)
    s.hr_exit(5 * SECOND + 20)
    assert [(i["type"], i["late_ns"], i["slack_ns"], i["owner"]) for i in read(s)] == [
        ("ITIMER_PROF", 3, TICK, "alice"), ("ITIMER_PROF", 4, 0, "alice"),
        ("ITIMER_PROF", None, None, "alice"), ("ITIMER_REAL", 9, 0, "alice")]


def test_bystander(kernel):
    "an interrupted task is not the owner"
    s = Stream(kernel)
    s.hr_start(0, MS, ctx=HARD)
    s.wheel_start(1, 1, ctx=SOFT)
    s.hr_start(2, MS, addr=0x1100, function="tick_nohz_handler", mode=PINNED | MODE_HARD)
    s.hr_start(3, MS, addr=0x1200, function="hrtick")
    s.wheel_start(4, 1, addr=0x2100)
    s.wheel_entry(2 * TICK, 1, addr=0x2100)
    s.wheel_start(2 * TICK + 1, 9, addr=0x2100, ctx=SOFT, tid=20)
    s.wheel_exit(2 * TICK + 2, addr=0x2100)
    assert column(select(read(s), outcome="pending"), "owner") == [
        "[irq]", "[softirq]", "[tick]", "[sched]", "alice"]


def test_work(kernel):
    "delayed work has its own name, even for what was cancelled before it first ran"
    s = Stream(kernel)
    work = {"function": "delayed_work_timer_fn"}
    s.wheel_start(0, 5, **work)
    s.wheel_cancel(10, REARM)
    s.wheel_start(11, 1, **work)
    s.wheel_entry(2 * TICK, 1, **work)
    s.event("workqueue:workqueue_queue_work", 2 * TICK + 1, function="other", ctx=HARD)
    s.event("workqueue:workqueue_queue_work", 2 * TICK + 2, function="some_work", ctx=SOFT)
    s.wheel_exit(2 * TICK + 3)
    s.wheel_start(3 * TICK, 9, **work)
    expect(one(s.write(DIR).json("report")["timers"]), function="some_work", armed=3, rearmed=1,
           expired=1, pending=1)


def test_wakee(kernel):
    "the woken task is followed to its CPU, unless it had never left it"
    s = Stream(kernel)
    for due, current in ((MS, 20), (5 * MS, 10)):
        s.hr_start(due - 100, due)
        s.hr_entry(due + 10, due, tid=current)
        s.event("sched:sched_waking", due + 20, pid=10, ctx=HARD, tid=current)
        s.hr_exit(due + 30, tid=current)
        s.event("sched:sched_switch", due + 700, prev_pid=0, next_pid=10, cpu=1, tid=0)
        s.event("sched:sched_switch", due + 900, prev_pid=10, next_pid=0, cpu=1)
    asleep, running = read(s)
    expect(asleep, wakee="alice", wake_ns=680, delay_ns=700, interrupted="bob")
    expect(running, wakee="alice", wake_ns=None, delay_ns=30)


def test_idle(kernel):
    "an idle exit goes to the first timer, and the tick's to the wheel timer that it ran"
    s = Stream(kernel)
    idle = {"tid": 0}
    s.hr_start(0, MS)
    s.hr_start(1, MS, slack=MS, addr=0x1100, function="other")
    s.hr_start(2, 2 * TICK, addr=0x1200, function="tick_nohz_handler")
    s.hr_start(3, 3 * TICK, slack=TICK, addr=0x1300, function="hrtimer_wakeup")
    s.wheel_start(4, 1)
    s.event("power:cpu_idle", 100, state=1, **idle)
    s.hr_expire(MS, MS, **idle)
    s.hr_expire(MS + 200, MS, slack=MS, batch=MS, addr=0x1100, function="other", **idle)
    s.event("power:cpu_idle", MS + 400, state=-1, **idle)
    s.event("power:cpu_idle", 2 * MS, state=1, **idle)
    s.event("power:cpu_idle", 2 * TICK, state=-1, **idle)
    s.hr_expire(2 * TICK + 10, 2 * TICK, addr=0x1200, function="tick_nohz_handler", **idle)
    s.wheel_expire(2 * TICK + 200, 1, **idle)
    s.event("power:cpu_idle", 9 * MS, state=1, **idle)
    s.event("power:cpu_idle", 3 * TICK, state=-1, **idle)
    s.hr_expire(3 * TICK + 10, 3 * TICK, slack=TICK, addr=0x1300, function="hrtimer_wakeup", **idle)
    s.event("timer:tick_stop", 4 * TICK, success=0, dependency=4)
    s.event("timer:hrtimer_rearm", 4 * TICK + 1)
    result = s.write(DIR).json("wakeups")
    assert [(r["function"], r["type"], r["idle_ns"]["avg"]) for r in result["timers"]
            if r["woke_cpu"]] == [("fn", "HRTIMER", MS - 100), ("fn", "TIMER", 2 * TICK - 2 * MS)]
    expect(one(result["timers"], function="other"), piggybacked=1)
    expect(one(result["cpus"]), idle_exits=3, by_timers=2, reprograms=1)
    assert result["tick_blockers"] == [{"dependency": "SCHED", "count": 1}]


def test_expiry_only(kernel):
    "a recording without starts gives what the expiry event holds"
    s = Stream(kernel, events=[e for e in EVENTS if "expire_" in e or e == "timer:timer_init"])
    s.hr_expire(MS + 5, MS)
    s.hr_expire(2 * MS + 5, 2 * MS)
    assert column(read(s), "late_ns") == [5 if kernel == PATCHED else None] * 2


for number, name in ((OLD, "6.1"), (STOCK, "7.3"), (PATCHED, "patched")):
    run_tests(tests_in(globals()), f"{name} formats", number)
