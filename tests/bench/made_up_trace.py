#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Write a System.map, and the plugin's files for an operation without and with a probe."""

import struct
from pathlib import Path

LOAD, STORE, PLAIN, CALL, INDIRECT, LOCKED = range(6)
TEXT, PER_CPU_OFFSET = 0xffffffff81000000, -0x1000000000
STACK, HEAP = 0xffffc90000003f00, 0xffff888000001000
SYMBOLS = {name: TEXT + 0x1000 * i for i, name in enumerate(
    "_text entry probe __x86_indirect_thunk_rax table __per_cpu_start cpu_tss_rw counter "
    "__per_cpu_end _end".split())}
PROBE = SYMBOLS["probe"]

BASE = [(SYMBOLS["entry"], 4, PLAIN), (SYMBOLS["cpu_tss_rw"] + PER_CPU_OFFSET + 20, 8, STORE)]
ROW = BASE + [
    (PROBE, 5, CALL), (STACK, 8, STORE),
    (SYMBOLS["__x86_indirect_thunk_rax"], 1, PLAIN),
    # This instruction, and the last store, lie in two lines each.
    (PROBE + 0x3e, 6, INDIRECT), (SYMBOLS["counter"] + PER_CPU_OFFSET + 8, 8, LOAD),
    (PROBE + 0x44, 4, LOCKED), (HEAP, 8, LOAD), (SYMBOLS["table"] + 0x3c, 8, STORE)]
RARE_SHORT_PATH = ROW[:4]
INTERRUPTED = ROW + [(TEXT, 1, PLAIN)]

Path("System.map").write_text("".join(f"{at:x} T {name}\n" for name, at in SYMBOLS.items()))
for series, operations in enumerate([[BASE], [RARE_SHORT_PATH, ROW, INTERRUPTED, ROW]]):
    for number, steps in enumerate(operations):
        insns = sum(kind >= PLAIN for _, _, kind in steps)
        Path(f"{series}-{insns}-{number}").write_bytes(
            b"".join(struct.pack("=QII", *step) for step in steps))
