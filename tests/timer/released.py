#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""released.py RECORDING: the recording of the first release, which must stay readable.

It has a client and a server on the patched kernel, with --wakeups and --idle. Never redo it.
"""

import json
import pathlib
import subprocess
import sys

from harness import PERF, Recording, expect, one, run_tests, select, tests_in

FIXTURE = pathlib.Path(__file__).parent / "fixture"
RECORDING = Recording(sys.argv[1], FIXTURE / "kallsyms")


def test_fixture():
    "a recording from the first release reads as it did then"
    result = RECORDING.json("report")
    then = json.loads((FIXTURE / "report.json").read_text())
    for part in ("params", "quality"):
        expect(result[part], **then[part])
    for row in then["timers"]:
        identity = {key: row[key] for key in ("function", "type", "owner", "pid")}
        now = one(result["timers"], **identity)
        for key, value in row.items():
            if isinstance(value, dict):
                expect(now[key], **value)
            else:
                expect(now, **{key: value})
    assert all(row["expired"] for row in result["types"]) and len(result["types"]) == 5


def test_no_symbols():
    "another kernel's functions are not named after this machine's"
    command = [PERF, "timer", "report", "--json", "-f", "-i", RECORDING.path]
    result = json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))
    assert result["quality"]["unnamed_functions"] > 0
    assert {row["function"][:2] for row in select(result["timers"], type="TIMER")
            if row["function"]} == {"0x"}
    assert select(result["timers"], type="ITIMER_REAL", owner="client")
    assert select(result["timers"], owner="[kernel]")


run_tests(tests_in(globals()), "output")
