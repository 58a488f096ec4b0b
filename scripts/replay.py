# SPDX-License-Identifier: GPL-2.0
"""Moving commits onto a base that lacks the series before them.

Unrelated series add lines next to each other in Makefiles and other lists. git
calls that a conflict; here the new lines just go after the nearest line that is
there. Any other conflict is a real dependency.
"""

import tempfile
from difflib import SequenceMatcher
from pathlib import Path

from gittree import DIFF, Git, History, Index
from patchqueue import Error

LISTS = ("Makefile", "Build", ".gitignore", "MAINTAINERS", "index.rst", "config")


def insert_lines(before: list[bytes], after: list[bytes], target: list[bytes]) -> bytes | None:
    """Add to target what was added to before. None if that was not the whole change."""
    place = {0: 0}
    for block in SequenceMatcher(None, before, target, autojunk=False).get_matching_blocks():
        place.update({block.a + i + 1: block.b + i + 1 for i in range(block.size)})

    result = list(target)
    for change, at, _, start, end in reversed(SequenceMatcher(None, before, after).get_opcodes()):
        if change == "insert":
            where = place[max(line for line in place if line <= at)]
            result[where:where] = after[start:end]
        elif change != "equal":
            return None
    return b"".join(result)


def _apply_to_list(index: Index, commit: str, path: str) -> None:
    git = index.git
    change = git.raw(*DIFF, "-p", f"{commit}^", commit, "--", path)
    try:
        git("apply", "--cached", stdin=change)
    except Error:
        texts = (git.raw("show", f"{revision}:{path}") for revision in (f"{commit}^", commit, ""))
        merged = insert_lines(*(text.splitlines(keepends=True) for text in texts))
        if merged is None:
            raise
        index.put({path: ("100644", git("hash-object", "-w", "--stdin", stdin=merged))})


def _apply(index: Index, commit: str) -> None:
    git = index.git
    edited = git(*DIFF, "--name-only", "--diff-filter=M", f"{commit}^", commit).splitlines()
    lists = [path for path in edited if Path(path).name in LISTS]
    for path in lists:
        _apply_to_list(index, commit, path)
    if rest := git.raw(*DIFF, "-p", "--binary", "--full-index", f"{commit}^", commit,
                       "--", ".", *(f":!{path}" for path in lists)):
        git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=rest)


def replay(git: Git, onto: str, commits: list[tuple[str, str]]) -> str:
    """Commit the same changes on top of onto, touching no file."""
    with tempfile.TemporaryDirectory() as scratch:
        index = Index(git, Path(scratch, "index"))
        paths = {path for commit, _ in commits
                 for path in git(*DIFF, "--name-only", f"{commit}^", commit).splitlines()}
        history = History(index, onto, paths, git("var", "GIT_AUTHOR_IDENT"))
        for commit, message in commits:
            try:
                _apply(index, commit)
            except Error as error:
                raise Error(f"'{message.splitlines()[0]}' depends on a series that its cover"
                            f" letter's Needs: line does not name:\n{error}") from None
            history.commit(message)
    return history.write()
