#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Write build/series/NN-NAME/: each series as mails, with its cover letter.

build/series/all/ has every patch, in the order of patches/series, for one
"git am". Nothing is sent.
"""

import os
import re
import shutil
import subprocess
import sys
from email.utils import formatdate
from pathlib import Path

import gittree
import patchqueue
from gittree import Git
from patchqueue import ROOT, Error, Series
from stacks import Stacks

TREE = ROOT / "build/linux"
OUT = ROOT / "build/series"


def recipients(patches: list[Path]) -> str:
    """To: and Cc: lines, from the MAINTAINERS file."""
    def ask(*options: str) -> list[str]:
        command = ["scripts/get_maintainer.pl", "--nogit", "--nogit-fallback", "--norolestats",
                   "--nofixes", "--nokeywords", *options, *map(str, patches)]
        return subprocess.run(command, cwd=TREE, check=True, capture_output=True,
                              text=True).stdout.splitlines()

    # A file that has no maintainer, such as kernel/kallsyms.c, has only the list.
    to = ask("--nor", "--nol") or ask()
    fields = {"To": to, "Cc": [address for address in ask() if address not in to]}
    return "".join(f"{name}: " + ",\n\t".join(addresses) + "\n"
                   for name, addresses in fields.items() if addresses)


def format_patches(git: Git, start: str, end: str, directory: Path, *options: str) -> list[Path]:
    if os.environ.get("SIGNOFF", "0") not in ("", "0"):
        options += ("--signoff",)
    git("format-patch", "-q", "--zero-commit", "--no-signature", "--no-base", "--no-renames",
        "--numbered", "--suffix=.patch", "-o", str(directory), *options, f"{start}..{end}")
    return sorted(directory.iterdir())


def write_series(git: Git, series: Series, start: str, end: str, directory: Path) -> None:
    title, rfc = re.subn(r"^RFC: ", "", series.title)
    cover, *patches = format_patches(git, start, end, directory, "--cover-letter",
                                     "--thread=shallow", "--cover-from-description=none",
                                     f"--subject-prefix={'RFC PATCH' if rfc else 'PATCH'}")
    body = series.cover.partition("\n")[2].strip()
    body += f"\n\nBased on {git('log', '-1', '--format=%s', 'base')}."
    text = cover.read_text().replace("*** SUBJECT HERE ***", title)
    cover.write_text(text.replace("*** BLURB HERE ***", body))

    headers = recipients(patches).encode()
    for mail in (cover, *patches):
        first, rest = mail.read_bytes().split(b"\n", 1)
        mail.write_bytes(first + b"\n" + headers + rest)


def write_all(out: Path) -> None:
    queue = patchqueue.load()
    author = Git(ROOT).identity() or Git(TREE).identity()
    if not author and os.environ.get("SIGNOFF", "0") not in ("", "0"):
        raise Error("SIGNOFF=1 signs in your name: set git's user.name and user.email")
    git = Git(TREE, **gittree.identity_env(author or gittree.PLACEHOLDER, formatdate()))

    stacks = Stacks(git, queue)
    for number, series in enumerate(queue.series, 1):
        directory = out / f"{number:02}-{series.name}"
        write_series(git, series, *stacks.span(series), directory)
        print(f"    {directory.name}: {len(series.patches)} patches", file=sys.stderr)
    format_patches(git, "base", stacks.top(queue.series), out / "all", "--no-cover-letter")


def main() -> None:
    new = OUT.with_name("series.new")
    try:
        shutil.rmtree(new, ignore_errors=True)
        write_all(new)
        shutil.rmtree(OUT, ignore_errors=True)
        new.rename(OUT)
    except (Error, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    print("==> The mails are in build/series", file=sys.stderr)


if __name__ == "__main__":
    main()
