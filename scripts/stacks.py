#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Each series as its maintainer would get it: on the base, and on what it says it needs.

One that needs several, which are mailed apart and need not stack, goes on top of
all before it. Run as a program, prints "NAME START END" for each series, where
START and END are commits in build/linux.
"""

import sys

import gittree
import patchqueue
from gittree import Git
from patchqueue import ROOT, Error, Queue, Series
from replay import replay


def requirements(queue: Queue, series: Series) -> list[Series]:
    """What must be applied before the series, in order."""
    earlier = queue.series[:queue.series.index(series)]
    names = set(series.needs)
    if unknown := names - {other.name for other in earlier}:
        raise Error(f"'{series.name}' needs '{unknown.pop()}', which is not an earlier series")
    if len(names) > 1:
        return earlier
    needed = [other for other in earlier if other.name in names]
    return requirements(queue, needed[0]) + needed if needed else []


class Stacks:
    def __init__(self, git: Git, queue: Queue) -> None:
        self.git = git
        self.queue = queue
        self.groups = gittree.patch_commits(git, "base", queue)
        self.ends: dict[tuple[str, ...], str] = {(): git("rev-parse", "base^{commit}")}

    def top(self, stacked: list[Series]) -> str:
        key = tuple(series.name for series in stacked)
        if key not in self.ends:
            self.ends[key] = replay(self.git, self.top(stacked[:-1]), self.groups[key[-1]])
        return self.ends[key]

    def span(self, series: Series) -> tuple[str, str]:
        below = requirements(self.queue, series)
        return self.top(below), self.top([*below, series])


def main() -> None:
    git = Git(ROOT / "build/linux", **gittree.identity_env(gittree.PLACEHOLDER, "@0 +0000"))
    try:
        stacks = Stacks(git, patchqueue.load())
        for series in stacks.queue.series:
            print(series.name, *stacks.span(series))
    except Error as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
