#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print the diagnostics, FILE:LINE..., that are about a line which the series wrote.

Like grep, exits with 0 if there was one.
"""

import re
import sys
from functools import cache

from gittree import Git
from patchqueue import ROOT

TREE = ROOT / "build/linux"

# Upstream uses RCU on these two without declaring them __rcu, so sparse objects
# to each such use, upstream's own included.
UNANNOTATED = re.compile(r"rcu_\w+\(\w+->(perf_event_ctxp|rb)\)")


@cache
def our_lines(path: str) -> set[int]:
    diff = Git(TREE)("diff", "--no-ext-diff", "--no-color", "-U0", "base", "--", path)
    hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", diff, re.M)
    return {int(start) + i for start, count in hunks for i in range(int(count or 1))}


def is_ours(diagnostic: str) -> bool:
    place = re.search(r"(?:^|\s)(\w[\w./-]*\.[ch]):(\d+)", diagnostic)
    if place is None or int(place[2]) not in our_lines(place[1]):
        return False
    line = (TREE / place[1]).read_text().splitlines()[int(place[2]) - 1]
    return not ("different address spaces" in diagnostic and UNANNOTATED.search(line))


if __name__ == "__main__":
    found = [line for line in sys.stdin if is_ours(line)]
    sys.stdout.writelines(found)
    sys.exit(0 if found else 1)
