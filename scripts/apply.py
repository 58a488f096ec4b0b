#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Commit the series, less those in $WITHOUT, in the git tree that $LINUX names.

The commits are made first, out of sight; the branch then moves in one step.
A patch that does not apply leaves the tree as it was.
"""

import os
import sys
from email.utils import formatdate
from pathlib import Path

import gittree
import patchqueue
import without
from gittree import Git
from patchqueue import Error


def apply(linux: Path) -> int:
    if not (linux / "kernel/events/core.c").is_file():
        raise Error(f"LINUX={linux} is not a Linux source tree")
    if not (linux / ".git").exists():
        raise Error(f"LINUX={linux} is not a git tree")
    git = Git(linux)
    if operation := git.unfinished():
        raise Error(f"{linux} is in the middle of {operation}")
    if changes := git("status", "--porcelain", "--untracked-files=no"):
        raise Error(f"{linux} has uncommitted changes:\n{changes}")

    queue = patchqueue.load()
    left_out = without.names(queue)
    git = Git(linux, **gittree.identity_env(git.identity() or gittree.PLACEHOLDER, formatdate()))
    try:
        made = without.patch_commits(git, "HEAD", queue, left_out)
    except Error as error:
        raise Error(f"{error}\n{linux} is unchanged") from None

    head = git("rev-parse", "HEAD")
    for commit, message in made:
        head = git("commit-tree", f"{commit}^{{tree}}", "-p", head, stdin=message.encode())
    git("merge", "-q", "--ff-only", head)
    return len(made)


def main() -> None:
    linux = os.environ.get("LINUX")
    if not linux:
        sys.exit("error: name your kernel tree: make apply LINUX=DIR")
    try:
        count = apply(Path(linux).expanduser().resolve())
    except (Error, OSError) as error:
        sys.exit(f"error: {error}")
    print(f"==> {count} commits added to {linux}", file=sys.stderr)


if __name__ == "__main__":
    main()
