#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""causes.py DIR: made-up delays, each with its exact shares."""

import json
import pathlib
import sys

from harness import MS, US, expect, one, run_tests, select, tests_in
from stream import CAUSES, EVENTS, HARD, SOFT, T0, TICK, Stream

DIR = pathlib.Path(sys.argv[1])
IDLE, ALICE, BOB, CAROL = 0, 10, 20, 40
NAMES = {IDLE: b"swapper", ALICE: b"alice", BOB: b"bob", CAROL: b"carol"}
NORMAL, RESCHED, TIMER_SOFTIRQ = 120, 0x04, 1
INTERRUPT = "fn asm_sysvec_apic_timer_interrupt "
DUE = 2 * TICK


class Cpu(Stream):
    "alice, at real-time priority 80, arms a timer for DUE and leaves CPU 0 to `task`."

    def __init__(self, task=BOB, prio=NORMAL, causes=True, slack=0, wheel=False):
        super().__init__(events=[*EVENTS, *(CAUSES if causes else ())])
        self.inject(12, T0 - self.j0 * TICK)
        self.task, self.prio, self.slack = ALICE, 19, slack
        if wheel:
            self.wheel_start(0, 1)
        else:
            self.hr_start(0, DUE - slack, slack=slack)
        self.switch(10, task, prio)

    def at(self, name, time, ctx=0, **values):
        self.event(name, time, ctx=ctx, tid=self.task, **values)

    def switch(self, time, task, prio=NORMAL, stack=""):
        self.at("sched:sched_switch", time, stack=stack, prev_pid=self.task, prev_prio=self.prio,
                prev_comm=NAMES[self.task], next_pid=task, next_prio=prio, next_comm=NAMES[task])
        self.task, self.prio = task, prio

    def irq(self, start, end, flags=0):
        self.at("irq:irq_handler_entry", start, HARD, name_=b"eth0")
        self.at("irq:irq_handler_exit", end, HARD | flags)

    def expire(self, time, stack=INTERRUPT, flags=0):
        "The callback takes no time, and wakes alice."
        self.hr_entry(time, DUE - self.slack, slack=self.slack, tid=self.task, stack=stack)
        self.at("sched:sched_waking", time, HARD, pid=ALICE, prio=19)
        self.hr_exit(time, tid=self.task, ctx=HARD | flags)

    def worst(self):
        return one(self.write(DIR).json("latency")["worst"], owner="alice")

    def check(self, *wanted, runs=None, stack=""):
        "Let alice run at `runs`. The shares must be those `wanted`, in that order."
        if runs:
            self.switch(runs, ALICE, 19, stack)
        worst = self.worst()
        assert [tuple(share.values()) for share in worst["held_by"]] == list(wanted), worst
        assert worst["cause"] == dict(zip(("kind", "name", "ns"), wanted[0]))
        assert sum(share[2] for share in wanted) == worst["total_ns"]
        return self.write(DIR).text("latency")


def relay(causes=True):
    s = Cpu(BOB, 14, causes)
    s.expire(DUE)
    s.switch(DUE + 8 * MS, CAROL, 9)
    s.switch(DUE + 68 * MS, ALICE, 19)
    return s


def test_relay():
    "the task that ran longest is the cause, and not the one that was interrupted"
    for causes in (True, False):
        text = relay(causes).check(("task", "carol", 60 * MS), ("task", "bob", 8 * MS))
        assert "carol:40, real-time priority 90\n" in text, text
        assert "    Cause: the task carol held the CPU for 60.0ms of 68.0ms.\n" in text
        assert ("with --causes would add" in text) != causes


def test_nested():
    "a wheel callback, a tasklet and an interrupt are taken out of what they interrupted"
    s = Cpu(BOB, 14)
    s.expire(DUE)
    s.at("irq:softirq_entry", DUE + MS, SOFT, vec=6)
    s.at("irq:tasklet_entry", DUE + 3 * MS, SOFT, func="other")
    s.irq(DUE + 4 * MS, DUE + 7 * MS)
    s.at("irq:tasklet_exit", DUE + 10 * MS, SOFT)
    s.wheel_expire(DUE + 10 * MS, 3, run=9 * MS, function="some_work")
    s.at("irq:softirq_exit", DUE + 19 * MS, SOFT)
    s.check(("timer", "some_work", 9 * MS), ("softirq", "other", 4 * MS), ("irq", "eth0", 3 * MS),
            ("softirq", "TASKLET", 2 * MS), ("task", "bob", MS), runs=DUE + 19 * MS)


def test_irqs_off():
    "the function that enabled interrupts is named, with its callers"
    s = Cpu()
    s.expire(DUE + 5 * MS, INTERRUPT + "_raw_spin_unlock_irq culprit caller")
    assert "from caller\n" in s.check(("irqs_off", "culprit", 5 * MS), runs=DUE + 5 * MS)


def test_bystanders():
    "what merely ran when a late interrupt came is not blamed"
    for case in ("user mode", "interrupts on", "put off", "no stacks", "irq_work"):
        s = Cpu(causes=case != "no stacks")
        if case == "interrupts on":
            s.irq(DUE + MS, DUE + MS)
        elif case == "put off":
            s.at("timer:hrtimer_rearm", DUE - MS, next_event=T0 + DUE + 5 * MS)
        elif case == "irq_work":
            s.at("irq_vectors:irq_work_entry", DUE - MS, HARD)
        stack = INTERRUPT + ("" if case == "user mode" else "culprit")
        s.expire(DUE + 5 * MS, "" if case == "no stacks" else stack)
        s.check(("unknown", None, 5 * MS), runs=DUE + 5 * MS)


def test_missed_switch():
    "time in which a context switch was missed is unknown"
    s = Cpu(BOB, 14)
    s.expire(DUE)
    s.task = CAROL
    s.check(("unknown", None, MS), runs=DUE + MS)


def test_handler_first():
    "an interrupt handler that runs past the deadline is the cause, and so is an NMI"
    s = Cpu()
    s.irq(DUE - MS, DUE + 3 * MS)
    s.at("nmi:nmi_handler", DUE + 5 * MS, 0x40, handler="other", delta_ns=2 * MS - 50 * US)
    s.expire(DUE + 5 * MS, INTERRUPT + "culprit")
    s.check(("irq", "eth0", 3 * MS), ("irq", "other", 2 * MS - 50 * US),
            ("unknown", None, 50 * US), runs=DUE + 5 * MS)


def test_preempt_off():
    "a task that should have been preempted had preemption off, if the recording can tell"
    for causes in (True, False):
        s = Cpu(causes=causes)
        s.expire(DUE, flags=RESCHED)
        s.irq(DUE + MS, DUE + MS, flags=RESCHED)
        s.check(("preempt_off", "culprit", 7 * MS) if causes else ("unknown", None, 7 * MS),
                runs=DUE + 7 * MS, stack="__schedule preempt_schedule culprit" * causes)


def test_two_in_a_row():
    "interrupts off, and then another task"
    s = Cpu()
    s.expire(DUE + 5 * MS, INTERRUPT + "culprit", RESCHED)
    s.switch(DUE + 5 * MS, CAROL, 9)
    s.check(("task", "carol", 6 * MS), ("irqs_off", "culprit", 5 * MS), runs=DUE + 11 * MS)


def test_soft():
    "a wheel timer waits for bottom halves to be enabled, or for the thread that runs it"
    for in_thread in (False, True):
        s = Cpu(wheel=True)
        s.at("irq:irq_handler_entry", DUE, HARD)
        s.at("irq:softirq_raise", DUE, HARD, vec=TIMER_SOFTIRQ)
        s.at("irq:irq_handler_exit", DUE, HARD)
        if in_thread:
            s.switch(DUE + 3 * MS, CAROL)
        s.at("irq:softirq_entry", DUE + 3 * MS, SOFT, vec=TIMER_SOFTIRQ,
             stack="" if in_thread else "__local_bh_enable_ip culprit")
        s.wheel_expire(DUE + 3 * MS + 1, 1, run=0, tid=s.task)
        s.check(("slack", None, TICK),
                ("task", "bob", 3 * MS) if in_thread else ("preempt_off", "culprit", 3 * MS),
                ("softirq", "TIMER", 1))


def test_idle():
    "an idle CPU is slow to wake, unless it goes back to sleep with the task not ready"
    s = Cpu(IDLE, slack=MS)
    s.expire(DUE + 2 * MS)
    s.check(("idle_exit", None, 3 * MS), ("slack", None, MS), runs=DUE + 3 * MS)

    s = Cpu(BOB, 14)
    s.expire(DUE)
    s.switch(DUE + MS, IDLE)
    s.check(("unknown", None, 9 * MS), runs=DUE + 9 * MS)


def test_migration():
    "a task that moves while it waits is held up on each CPU in turn"
    s = Cpu(BOB, 14)
    s.event("sched:sched_switch", 20, cpu=1, tid=0, next_pid=CAROL, next_comm=b"carol")
    s.expire(DUE)
    s.at("sched:sched_migrate_task", DUE + 2 * MS, pid=ALICE, dest_cpu=1)
    s.event("sched:sched_switch", DUE + 3 * MS, cpu=1, tid=CAROL, prev_pid=CAROL,
            prev_comm=b"carol", prev_prio=9, next_pid=ALICE)
    s.check(("task", "bob", 2 * MS), ("task", "carol", MS))


def test_timeline():
    "the timeline has the running tasks, a span for a late timer with its cause, and marks"
    s = relay()
    s.mark(DUE + MS, b'a "mark"')
    recording = s.write(DIR)
    events = json.loads(recording.text("report", "--trace-json"))["traceEvents"]
    hog = one(select(events, ph="X"), cat="task", name="carol")
    expect(hog, ts=(T0 + DUE + 8 * MS) / US, dur=60 * MS / US)
    expect(one(select(events, name="thread_name"), tid=hog["tid"])["args"], name="CPU 0 tasks")
    begin, end = one(events, ph="b"), one(events, ph="e")
    expect(begin, name="alice late: task carol", ts=(T0 + DUE) / US, id=end["id"])
    expect(end, name=begin["name"], ts=(T0 + DUE + 68 * MS) / US)
    expect(one(events, ph="i"), name='a "mark"', ts=(T0 + DUE + MS) / US)
    assert '"late"' not in recording.text("report", "--min-delay", "69ms", "--trace-json")


run_tests(tests_in(globals()), "causes")
