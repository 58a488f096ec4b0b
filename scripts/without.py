#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The series, less those that $WITHOUT names.

Run as a program, prints a commit in build/linux that has the rest on the base.
"""

import os
import re
import sys

import gittree
import patchqueue
from gittree import Git
from patchqueue import ROOT, Error, Queue
from replay import replay


def names(queue: Queue) -> set[str]:
    """The series to leave out. No other series needs them."""
    known = [series.name for series in queue.series]
    typed = re.findall(r"[^,\s]+", os.environ.get("WITHOUT", ""))
    if unknown := [name for name in typed if name not in known]:
        raise Error(f"WITHOUT names '{unknown[0]}', which is no series. Choose from:\n  "
                    + ",".join(known))

    left_out, reasons = set(typed), []
    for series in queue.series:
        gone = [name for name in series.needs if name in left_out]
        if gone and series.name not in left_out:
            reasons.append(f"'{series.name}' needs '{gone[0]}'")
            left_out.add(series.name)
    if left_out == set(known):
        raise Error("WITHOUT leaves no series")
    if reasons:
        raise Error(f"{', '.join(reasons)}. To leave out those as well, type:\n  WITHOUT="
                    + ",".join(name for name in known if name in left_out))
    return left_out


def patch_commits(git: Git, base: str, queue: Queue, left_out: set[str]) -> list[tuple[str, str]]:
    """The other series' patches as commits on base, touching no file.

    What is left out need not apply to base, unless its lines are the context of
    another patch. That one is then merged, from on top of the whole queue.
    """
    try:
        groups = gittree.patch_commits(git, base, queue, left_out)
        return [commit for group in groups.values() for commit in group]
    except Error:
        if not left_out:
            raise
    groups = gittree.patch_commits(git, base, queue)
    kept = [commit for name, group in groups.items() if name not in left_out for commit in group]
    return gittree.commits(git, base, replay(git, base, kept))


def main() -> None:
    git = Git(ROOT / "build/linux", **gittree.identity_env(gittree.PLACEHOLDER, "@0 +0000"))
    try:
        queue = patchqueue.load()
        print(patch_commits(git, "base", queue, names(queue))[-1][0])
    except Error as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
