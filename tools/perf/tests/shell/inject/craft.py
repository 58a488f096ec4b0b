#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""craft.py little|big [FLAW]: write a perf.data that no kernel at hand would make.

It has a sample, hz, a mark, the flawed record if any, and two more samples.
"""

import struct
import sys

ORDER = {"little": "<", "big": ">"}[sys.argv[1]]
SAMPLE, INJECT = 9, 23
PARAM, USER = 1, 2
HOSTNAME, NRCPUS = 3, 7


def pack(layout, *values):
    return struct.pack(ORDER + layout, *values)


def record(kind, body):
    return pack("IHH", kind, 0, 8 + len(body)) + body


def perf_data(events):
    sample_id_all = 1 << (18 if ORDER == "<" else 63 - 18)
    ip_tid_time = 7
    page_faults = pack("IIQQQQQ", 1, 64, 2, 1, ip_tid_time, 0, sample_id_all) + bytes(16)
    attrs = page_faults + pack("QQ", 0, 0)
    header = pack("9Q", int.from_bytes(b"PERFILE2", "little"), 104, len(attrs),
                  104, len(attrs), 104 + len(attrs), len(events), 0, 0)
    body = header + pack("4Q", 1 << HOSTNAME | 1 << NRCPUS, 0, 0, 0) + attrs + events
    features = pack("I", 4) + b"any\0" + pack("II", 1, 1)
    return body + pack("4Q", len(body) + 32, 8, len(body) + 40, 8) + features


def sample(second):
    return record(SAMPLE, pack("QIIQ", 0x1000, 7, 8, second * 10**9))


def sample_id(second):
    return pack("IIQ", 7, 8, second * 10**9)


def inject(second, kind, ident, data, size=None):
    head = pack("HHIQ", kind, 0, len(data) if size is None else size, ident)
    return record(INJECT, head + data + bytes(-len(data) % 8) + sample_id(second))


FLAWS = {
    "none": b"",
    "too-long": inject(4, USER, 0, b"text", size=9),
    "too-short": inject(4, USER, 0, b"nine long", size=1),
    "huge": inject(4, USER, 0, b"text", size=2**32 - 1),
    "over-limit": inject(4, USER, 0, bytes(1025)),
    "narrow-parameter": inject(4, PARAM, 1, bytes(4)),
    "new-kind": inject(4, 9, 1, b"abc") + inject(4, PARAM, 9999, pack("Q", 5)),
    "new-type": 2 * record(40, bytes(8) + sample_id(4)),
}

sys.stdout.buffer.write(perf_data(
    sample(1) + inject(2, PARAM, 1, pack("Q", 250)) + inject(3, USER, 0x0102, b"eleven long")
    + FLAWS[sys.argv[2] if len(sys.argv) > 2 else "none"] + sample(5) + sample(6)))
