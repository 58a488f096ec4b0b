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


@cache
def our_lines(path: str) -> set[int]:
    diff = Git(ROOT / "build/linux")("diff", "--no-ext-diff", "--no-color", "-U0", "base",
                                     "--", path)
    hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", diff, re.M)
    return {int(start) + i for start, count in hunks for i in range(int(count or 1))}


def is_ours(diagnostic: str) -> bool:
    place = re.search(r"(?:^|\s)(\w[\w./-]*\.[ch]):(\d+)", diagnostic)
    return place is not None and int(place[2]) in our_lines(place[1])


if __name__ == "__main__":
    found = [line for line in sys.stdin if is_ours(line)]
    sys.stdout.writelines(found)
    sys.exit(0 if found else 1)
