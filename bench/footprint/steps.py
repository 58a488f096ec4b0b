# SPDX-License-Identifier: GPL-2.0
"""From the steps that plugin.c has traced to an operation's counts and its profile."""

import bisect
import re
import struct
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

LINE = 64
PAGE = 4096
KERNEL_STACK = 4 * PAGE
KERNEL_SPACE = 1 << 63
# Records are aligned to 8 bytes, so one can start at this many places in a line.
RING_POSITIONS = 8
# The symbols of the retpolines, which stand in for indirect calls and jumps.
RETPOLINE = re.compile(r"__x86_indirect_(call_|jump_)?thunk_r\w+")
UNITS = {"insns": "insns", "code_lines": "lines", "data_lines": "lines", "locked": "insns",
         "indirect": "insns"}


class Kind(IntEnum):
    LOAD, STORE, PLAIN, CALL, INDIRECT, LOCKED = range(6)


class Symbols:
    """The System.map of a kernel that was booted with nokaslr."""

    def __init__(self, path: Path) -> None:
        entries = [line.split() for line in path.read_text().splitlines()]
        self.address = {name: int(address, 16) for address, _, name in entries}
        self.names = {int(address, 16): name for address, _, name in entries}
        self.starts = sorted(self.names)
        self.retpolines = {address for name, address in self.address.items()
                           if RETPOLINE.fullmatch(name)}

    def find(self, address: int) -> tuple[str, int] | None:
        """The symbol, and the offset in it."""
        if not self.address["_text"] <= address < self.address["_end"]:
            return None
        start = self.starts[bisect.bisect(self.starts, address) - 1]
        return self.names[start], address - start

    def function(self, address: int) -> str:
        found = self.find(address)
        return found[0] if found else "[BPF, module or trampoline]"


@dataclass
class DataLine:
    address: int  # of the first access
    insn: int  # that made it
    written: bool = False


@dataclass
class Operation:
    insns: Counter[int] = field(default_factory=Counter)
    locked: Counter[int] = field(default_factory=Counter)
    indirect: Counter[int] = field(default_factory=Counter)
    # Each line, and the first instruction in it
    code_lines: dict[int, int] = field(default_factory=dict)
    data_lines: dict[int, DataLine] = field(default_factory=dict)
    stacks: set[int] = field(default_factory=set)

    def by_insn(self) -> dict[str, Counter[int]]:
        """Each measure, charged to instructions. A line goes to the first that touched it."""
        return {"insns": self.insns, "code_lines": Counter(self.code_lines.values()),
                "data_lines": Counter(line.insn for line in self.data_lines.values()),
                "locked": self.locked, "indirect": self.indirect}


def lines(address: int, size: int) -> range:
    return range(address - address % LINE, address + size, LINE)


def read(path: Path, symbols: Symbols) -> Operation:
    op, insn, insn_kind = Operation(), 0, Kind.PLAIN
    for address, size, kind in struct.iter_unpack("=QII", path.read_bytes()):
        if kind >= Kind.PLAIN:
            if address in symbols.retpolines:
                op.indirect[insn] += 1
            insn, insn_kind = address, kind
            op.insns[insn] += 1
            if kind == Kind.LOCKED:
                op.locked[insn] += 1
            elif kind == Kind.INDIRECT and insn not in symbols.retpolines:
                op.indirect[insn] += 1
            for line in lines(address, size):
                op.code_lines.setdefault(line, insn)
        else:
            if insn_kind == Kind.CALL:
                op.stacks.add(address // KERNEL_STACK)
            for line in lines(address, size):
                if line not in op.data_lines:
                    op.data_lines[line] = DataLine(max(address, line), insn)
                op.data_lines[line].written |= kind == Kind.STORE
    return op


def typical(traces: Path, series: int, symbols: Symbols) -> Operation:
    """An operation of the most common length, which leaves out interrupts and rare paths.

    Each writes to another place in the ring buffer, so take the median by data lines.
    """
    by_length: dict[int, list[Path]] = {}
    for path in sorted(traces.glob(f"{series}-*")):
        by_length.setdefault(int(path.name.split("-")[1]), []).append(path)
    paths = max((paths for _, paths in sorted(by_length.items())), key=len)
    operations = [read(path, symbols) for path in paths[:RING_POSITIONS]]
    return sorted(operations, key=lambda op: len(op.data_lines))[len(operations) // 2]


def totals(op: Operation) -> Counter[str]:
    return Counter({measure: counts.total() for measure, counts in op.by_insn().items()})


def function_table(op: Operation, base: Operation, symbols: Symbols) -> list[str]:
    """What OP adds to BASE in each function. The columns add up to the row's figures."""
    added: dict[str, Counter[str]] = {}
    for sign, operation in (1, op), (-1, base):
        for measure, counts in operation.by_insn().items():
            for insn, count in counts.items():
                added.setdefault(symbols.function(insn), Counter())[measure] += sign * count
    return ["".join(f"{measure:>12}" for measure in UNITS) + "  function"] + [
        "".join(f"{counts[measure]:12}" for measure in UNITS) + f"  {function}"
        for function, counts in sorted(added.items(), key=lambda item: -item[1]["insns"])
        if any(counts.values())]


def per_cpu_offset(op: Operation, symbols: Symbols) -> int:
    """A system call starts by saving the stack pointer in the first page of cpu_tss_rw."""
    first = next(iter(op.data_lines.values()))
    return first.address - first.address % PAGE - symbols.address["cpu_tss_rw"]


def data_name(address: int, op: Operation, symbols: Symbols) -> str:
    per_cpu = address - per_cpu_offset(op, symbols)
    if address < KERNEL_SPACE:
        return "[user space]"
    if address // KERNEL_STACK in op.stacks:
        return "[stack]"
    if symbols.address["__per_cpu_start"] <= per_cpu < symbols.address["__per_cpu_end"]:
        found, where = symbols.find(per_cpu), " (per CPU)"
    else:
        found, where = symbols.find(address), ""
    return f"{found[0]}+{found[1]:#x}{where}" if found else "[allocated]"


def data_table(op: Operation, base: Operation, symbols: Symbols) -> list[str]:
    """The data lines that OP touches and BASE does not, in the order of their addresses."""
    table = [f"  {'first access':16}  {'use':7}  {'by':40}  data"]
    for address in sorted(op.data_lines.keys() - base.data_lines.keys()):
        line = op.data_lines[address]
        found = symbols.find(line.insn)
        by = f"{found[0]}+{found[1]:#x}" if found else symbols.function(line.insn)
        table.append(f"  {line.address:016x}  {'written' if line.written else 'read':7}  {by:40}"
                     f"  {data_name(line.address, op, symbols)}")
    return table
