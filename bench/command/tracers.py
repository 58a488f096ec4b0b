# SPDX-License-Identifier: GPL-2.0
"""The workloads, each tracer's command for them, and how to count what it has captured."""

import re
import shlex
import subprocess
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

# What workloads.c calls its tasks, and the file to which each tracer writes.
COMM = "workload"
OUTPUT = "output"


@dataclass(frozen=True)
class Workload:
    name: str
    ops: int
    # Each event that it hits, with the printf() arguments that give bpftrace's user its fields.
    events: dict[str, str]
    own_task: bool = False
    # What perf and trace-cmd are asked for, if it is more than those events.
    pattern: str | None = None

    @property
    def requested(self) -> list[str]:
        return [self.pattern] if self.pattern else list(self.events)


PIPE = Workload("pipe", 20000, {
    "sched:sched_switch": "%d %d %s %d %d, prev_prio, prev_state, next_comm, next_pid, next_prio",
    "sched:sched_waking": "%s %d %d %d, comm, pid, prio, target_cpu"})
SYSCALLS = Workload("syscalls", 40000, {
    "raw_syscalls:sys_enter": "%d %lx %lx %lx, id, args[0], args[1], args[2]",
    "raw_syscalls:sys_exit": "%d %ld, id, ret"}, own_task=True)
TIMERS = Workload("timers", 30000, {
    "timer:hrtimer_cancel": "%lx, hrtimer",
    "timer:hrtimer_setup": "%lx %d %d, hrtimer, clockid, mode",
    "timer:hrtimer_start": "%lx %lx %ld %ld %d, hrtimer, function, expires, softexpires, mode"},
    pattern="timer:*")


class Tracer(ABC):
    # In text(), these match a hit of the workload, giving the event, and a kernel stack of one.
    HIT: str
    STACK: str
    # A slow tracer gets fewer operations.
    SHARE_OF_OPS = 1.0

    def setup(self) -> list[str]:
        """Lines of shell, which the guest runs once and whose cost is left out."""
        return []

    def can_trace(self, workload: Workload) -> bool:
        return True

    @abstractmethod
    def command(self, workload: Workload, stacks: bool, program: list[str]) -> list[str]:
        """To run in the guest. It traces PROGRAM into the file OUTPUT."""

    @abstractmethod
    def text(self, output: Path) -> str:
        """What the command has written, read on the host."""

    def check(self, output: Path, expected: dict[str, int], stacks: bool) -> list[str]:
        """What is missing from OUTPUT."""
        text = self.text(output)
        seen = Counter(re.findall(self.HIT, text, re.MULTILINE))
        if stacks:
            seen["stacks"] = len(re.findall(self.STACK, text, re.MULTILINE))
            expected = {**expected, "stacks": sum(expected.values())}
        return [f"{seen[what]} of {count} {what}" for what, count in expected.items()
                if seen[what] < count]


def read_with(*command: str | Path) -> str:
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          errors="replace", check=True).stdout


class Perf(Tracer):
    HIT = rf"^ *{COMM} +\w+:(\w+):"
    STACK = rf"^ *{COMM} .*(?:\n\s+ffff\w{{12}}){{2}}"

    def __init__(self, binary: Path, has_timer: bool) -> None:
        self.binary, self.has_timer = binary, has_timer

    def setup(self) -> list[str]:
        return [shlex.join(["cp", str(self.binary), "perf"])]

    def command(self, workload: Workload, stacks: bool, program: list[str]) -> list[str]:
        if workload is TIMERS and self.has_timer:
            record = ["timer", "record"]
        else:
            record = ["record", *["-a"] * (not workload.own_task),
                      "-e", ",".join(workload.requested)]
        return ["./perf", *record, *["-g"] * stacks, "-o", OUTPUT, "--", *program]

    def text(self, output: Path) -> str:
        return read_with(self.binary, "script", "-f", "-i", output, "-F", "comm,event,ip")


class TraceCmd(Tracer):
    HIT = rf"^ *{COMM}-\d+ .*?\d: (\w+):"
    STACK = rf"^ *{COMM}-\d+ .*?\d: kernel_stack: .*\n\s*=> .*\n\s*=> "

    def command(self, workload: Workload, stacks: bool, program: list[str]) -> list[str]:
        return ["trace-cmd", "record", "--compression", "none", "-o", OUTPUT, *["-T"] * stacks,
                *(word for event in workload.requested for word in ("-e", event)),
                *["-F"] * workload.own_task, *program]

    def text(self, output: Path) -> str:
        return read_with("trace-cmd", "report", "-N", "-i", output)


class Bpftrace(Tracer):
    HIT = rf"^{COMM} (\w+) "
    STACK = rf"^{COMM} .*(?:\n\s+\S+\+\d+){{2}}"
    SHARE_OF_OPS = 0.1
    # On a kernel without BTF, its user must define the types of the fields.
    TYPES = ("#define pid_t int\n#define clockid_t int\n#define s64 long long\n#define bool _Bool\n"
             "enum hrtimer_mode { HRTIMER_MODE_ABS };\n")

    def __init__(self, has_btf: bool) -> None:
        self.types = "" if has_btf else self.TYPES

    def setup(self) -> list[str]:
        """It reads more slowly than the workloads write, so its buffer must hold a whole run."""
        return ["export BPFTRACE_PERF_RB_PAGES=512"]

    def command(self, workload: Workload, stacks: bool, program: list[str]) -> list[str]:
        probes = []
        for event, fields in workload.events.items():
            formats, *names = fields.split(", ")
            text = f"%s {event.partition(':')[2]} %lu %d %d {formats}" + " %s" * stacks
            values = ["comm", "nsecs", "tid", "cpu", *(f"args->{name}" for name in names),
                      *["kstack"] * stacks]
            probes.append(f"tracepoint:{event} {'/pid == cpid/' * workload.own_task}"
                          f' {{ printf("{text}\\n", {", ".join(values)}); }}')
        return ["bpftrace", "-q", "-B", "full", "-o", OUTPUT,
                "-e", self.types + " ".join(probes), "-c", shlex.join(program)]

    def text(self, output: Path) -> str:
        return output.read_text(errors="replace")


class Lttng(Tracer):
    HIT = rf'^\S+ (\w+): .*\bprocname = "{COMM}"'
    STACK = rf'^.*\bprocname = "{COMM}".*callstack_kernel = \[ \[0\] = \w+, \[1\] = '

    def __init__(self, modules: str) -> None:
        self.modules = modules

    def setup(self) -> list[str]:
        return ['to=/lib/modules/$(uname -r); mkdir -p "$to"',
                f'find {shlex.quote(self.modules)} -name "*.ko" -exec cp -t "$to" {{}} +',
                'touch "$to"/modules.{order,builtin,builtin.modinfo}',
                "run depmod", "run lttng-sessiond --daemonize"]

    def can_trace(self, workload: Workload) -> bool:
        """It does not know hrtimer_setup, and would record two hits in three."""
        return workload is not TIMERS

    def command(self, workload: Workload, stacks: bool, program: list[str]) -> list[str]:
        names = ",".join(event.partition(":")[2] for event in workload.events)
        steps = [f'create --output "$PWD/{OUTPUT}"',
                 f"enable-event -k {'--syscall --all' if workload is SYSCALLS else names}",
                 "add-context -k -t procname -t tid" + " -t callstack-kernel" * stacks,
                 *["track -k --pid $$"] * workload.own_task, "start"]
        script = "".join(f"lttng {step} && " for step in steps) + "exec " + shlex.join(program)
        return ["sh", "-c", f"sh -c {shlex.quote(script)} && lttng destroy"]

    def text(self, output: Path) -> str:
        text = read_with("babeltrace2", "--no-delta", "--fields=loglevel", output)
        return text.replace("syscall_entry_getppid", "sys_enter").replace(
            "syscall_exit_getppid", "sys_exit")
