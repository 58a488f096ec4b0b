#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""compare.py DIR CAUSE...: rtla's analysis of each planted spike, and perf timer's of the same."""

import functools
import pathlib
import re
import sys

from harness import US, Recording, expect, run_tests

DIR = pathlib.Path(sys.argv[1])
# Our cause, the parts under which rtla may put it, and what its report must name
EXPECTED = {
    "irqs_off": ("irqs_off", "hog_irqs_off", "IRQ handler delay", r"-> hog_irqs_off"),
    "task": ("task", "hog", "Blocking thread|Thread interference", r" hog:\d+ "),
    "tasklet": ("softirq", "hog_tasklet", "Blocking thread|Softirq interference",
                r"-> hog_tasklet| TASKLET:6 "),
}


def theirs(report, parts):
    "The largest of those lines, in nanoseconds"
    found = re.findall(rf"^  (?:{parts})\b.* ([\d.]+) us", report, re.M)
    return max(float(us) * US for us in found)


def compare(cause):
    kind, name, parts, names = EXPECTED[cause]
    report = (DIR / f"{cause}.rtla").read_text()
    assert "hit stop tracing" in report and re.search(names, report), report

    total = theirs(report, "Thread latency")
    cases = Recording(DIR / f"{cause}.data", None).json(
        "latency", "--function", "timerlat_irq", "--top", "1000")["worst"]
    case = min(cases, key=lambda case: abs(case["delay_ns"] - total))
    expect(case["cause"], kind=kind, name=name)
    for ours, wanted in ((case["delay_ns"], total), (case["cause"]["ns"], theirs(report, parts))):
        assert abs(ours - wanted) < 0.02 * total, (ours, wanted, report)


def make_test(cause):
    test = functools.partial(compare, cause)
    test.__doc__ = f"{cause}: the same culprit, and times within 2%"
    return test


run_tests([make_test(cause) for cause in sys.argv[2:]], "rtla")
