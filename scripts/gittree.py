# SPDX-License-Identifier: GPL-2.0
"""The series as git commits: making them from a queue, and a queue from them.

Each series starts with an empty commit, "cover(NAME): TITLE", whose message is
its cover letter. Its patches follow, one commit each.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Container
from itertools import islice
from pathlib import Path

from patchqueue import Error, File, Patch, Queue, Series, check_added_path

COVER_SUBJECT = re.compile(r"cover\(([\w-]+)\): ")
PLACEHOLDER = "perf-tp <perf-tp@invalid>"

# The same diff whatever the user's configuration says.
DIFF = ("-c", "diff.suppressBlankEmpty=false", "-c", "core.quotePath=false",
        "diff-tree", "-r", "--no-renames", "--no-ext-diff", "--indent-heuristic")

# A path's mode and blob, as git's index has them.
Entries = dict[str, tuple[str, str]]


class Git:
    def __init__(self, path: Path, **env: str) -> None:
        self.path = path
        self.env = {**os.environ, **env}

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        done = subprocess.run(["git", "-C", str(self.path), *args], input=stdin,
                              capture_output=True, env=self.env, check=False)
        if done.returncode:
            output = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise Error(output or f"git {args[0]} failed in {self.path}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return self.raw(*args, stdin=stdin).decode().strip()

    def succeeds(self, *args: str) -> bool:
        try:
            self.raw(*args)
        except Error:
            return False
        return True

    def identity(self) -> str | None:
        if not (self.succeeds("config", "user.name") and self.succeeds("config", "user.email")):
            return None
        return f"{self('config', 'user.name')} <{self('config', 'user.email')}>"

    def unfinished(self) -> str | None:
        """The operation that has stopped half-way, if any."""
        markers = {"rebase-merge": "a rebase", "rebase-apply": "a rebase or git am",
                   "CHERRY_PICK_HEAD": "a cherry-pick", "MERGE_HEAD": "a merge"}
        gitdir = Path(self("rev-parse", "--absolute-git-dir"))
        return next((what for name, what in markers.items() if (gitdir / name).exists()), None)


def identity_env(identity: str, date: str) -> dict[str, str]:
    """The environment in which git commits as "NAME <ADDRESS>"."""
    name, _, address = identity.removesuffix(">").rpartition(" <")
    return {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
            for key, value in (("NAME", name), ("EMAIL", address), ("DATE", date))}


class Index:
    """A scratch index that holds only the files that the series touches."""

    def __init__(self, git: Git, file: Path) -> None:
        self.git = Git(git.path, GIT_INDEX_FILE=str(file))

    def put(self, entries: Entries) -> None:
        lines = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in entries.items())
        self.git("update-index", "-z", "--index-info", stdin=lines.encode())

    def entries(self) -> Entries:
        return _entries(self.git("ls-files", "-s", "-z"), blob_column=1)

    def apply(self, patch: Patch, *options: str) -> None:
        if patch.diff:
            self.git("apply", "--cached", "--whitespace=nowarn", *options, stdin=patch.diff)


def _entries(listing: str, blob_column: int) -> Entries:
    rows = (row.partition("\t") for row in listing.split("\0") if row)
    return {path: (info.split()[0], info.split()[blob_column]) for info, _, path in rows}


class History:
    """Commits of an index that has only some paths, which is far quicker than a whole one."""

    def __init__(self, index: Index, base: str, paths: set[str], ident: str) -> None:
        git = index.git
        self.index, self.ident = index, ident
        self.ref = f"refs/perf-tp/assembled-{os.getpid()}"
        self.stream = f"reset {self.ref}\nfrom {git('rev-parse', base + '^{commit}')}\n".encode()
        index.put(_entries(git("ls-tree", "-z", base, "--", "Makefile", *paths), blob_column=2))
        self.now = index.entries()

    def commit(self, message: str) -> None:
        old, self.now, data = self.now, self.index.entries(), message.encode()
        changes = [f"M {mode} {blob} {path}\n" for path, (mode, blob) in self.now.items()
                   if old.get(path) != (mode, blob)]
        changes += [f"D {path}\n" for path in old if path not in self.now]
        head = f"commit {self.ref}\ncommitter {self.ident}\ndata {len(data)}\n"
        self.stream += head.encode() + data + "".join(changes).encode() + b"\n"

    def write(self) -> str:
        """Returns the last commit."""
        git = self.index.git
        git("fast-import", "--quiet", "--force", stdin=self.stream)
        head = git("rev-parse", self.ref)
        git("update-ref", "-d", self.ref)
        return head


def _touched(patch: Patch) -> list[str]:
    return [path.decode() for path in re.findall(rb"^diff --git a/(\S+) ", patch.diff, re.M)]


def _first_texts(git: Git, queue: Queue, index: Index) -> Entries:
    """Each added file as it enters: its final text, with later edits undone."""
    index.put({path: ("100755" if file.executable else "100644",
                      git("hash-object", "-w", "--stdin", stdin=file.data))
               for path, file in queue.added.items()})
    for patch in reversed(queue.patches):
        ours = [path for path in _touched(patch) if path in queue.added]
        try:
            if ours:
                index.apply(patch, "-R", *(f"--include={path}" for path in ours))
        except Error as error:
            raise Error(f"{patch.path} edits lines that have since changed in the repository."
                        f" Make that change in build/linux instead.\n{error}") from None
    return index.entries()


def assemble(git: Git, base: str, queue: Queue, author: str = PLACEHOLDER,
             left_out: Container[str] = ()) -> str:
    """Commit the queue on top of base, touching no file. Returns the last commit."""
    with tempfile.TemporaryDirectory() as scratch:
        first = _first_texts(git, queue, Index(git, Path(scratch, "added")))
        index = Index(git, Path(scratch, "tree"))
        touched = {path for patch in queue.patches for path in _touched(patch) + patch.adds}
        history = History(index, base, touched, f"{author} 0 +0000")
        for series in queue.series:
            if series.name in left_out:
                continue
            history.commit(f"cover({series.name}): {series.cover}")
            for patch in series.patches:
                try:
                    if clash := [path for path in patch.adds if path in history.now]:
                        raise Error(f"{clash[0]} already exists")
                    index.apply(patch)
                except Error as error:
                    raise Error(f"{patch.path} does not apply:\n{error}") from None
                index.put({path: first[path] for path in patch.adds})
                history.commit(patch.message)
    return history.write()


def commits(git: Git, base: str, head: str) -> list[tuple[str, str]]:
    """Each commit after base and its message, oldest first."""
    log = git("rev-list", "--reverse", "--no-commit-header", "--format=%H %B%x00",
              f"{base}..{head}")
    rows = (row.strip().partition(" ") for row in log.split("\0") if row.strip())
    return [(commit, message + "\n") for commit, _, message in rows]


def patch_commits(git: Git, base: str, queue: Queue,
                  left_out: Container[str] = ()) -> dict[str, list[tuple[str, str]]]:
    """Assemble the queue, and return the commits of each series without its cover."""
    made = iter(commits(git, base, assemble(git, base, queue, left_out=left_out)))
    return {series.name: list(islice(made, 1, 1 + len(series.patches)))
            for series in queue.series if series.name not in left_out}


def _export_patch(git: Git, commit: str, message: str) -> Patch:
    subject = message.partition("\n")[0]
    if re.match(r"(fixup|squash|amend)! ", subject):
        raise Error(f"'{subject}' is not folded yet: git rebase -i --autosquash base")
    if "\n---\n" in message:
        raise Error(f"'{subject}' has a '---' line, where git am would cut its changelog")

    change = (f"{commit}^", commit)
    adds = git(*DIFF, "--name-only", "--diff-filter=A", *change).splitlines()
    for path in adds:
        check_added_path(path, f"'{subject}'")
    diff = git.raw(*DIFF, "-p", "--diff-filter=a", *change)
    if re.search(rb"^Binary files ", diff, re.M):
        raise Error(f"'{subject}' edits a binary file")
    if not adds and not diff:
        raise Error(f"'{subject}' changes nothing, and is not called 'cover(NAME): TITLE'")
    return Patch(message, re.sub(rb"(?m)^index [0-9a-f]+\.\.[0-9a-f]+.*\n", b"", diff), adds)


def export(git: Git, base: str, head: str) -> Queue:
    if not git.succeeds("merge-base", "--is-ancestor", base, head):
        raise Error(f"{git.path} is not on top of its tag '{base}'")
    if git("rev-list", "--merges", f"{base}..{head}"):
        raise Error(f"{git.path} has a merge commit: rebase instead")

    queue = Queue([], {})
    for commit, message in commits(git, base, head):
        if cover := COVER_SUBJECT.match(message):
            if git(*DIFF, "--name-only", f"{commit}^", commit):
                raise Error(f"the cover letter of '{cover[1]}' changes files")
            if any(series.name == cover[1] for series in queue.series):
                raise Error(f"two series are called '{cover[1]}'")
            queue.series.append(Series(cover[1], message[cover.end():]))
        elif not queue.series:
            raise Error("the first commit must be an empty one called 'cover(NAME): TITLE'")
        else:
            queue.series[-1].patches.append(_export_patch(git, commit, message))

    for series in queue.series:
        if not series.patches:
            raise Error(f"the series '{series.name}' has no patch")
    adds = [path for patch in queue.patches for path in patch.adds]
    final = _entries(git("ls-tree", "-z", head, "--", "Makefile", *adds), blob_column=2)
    for path in adds:
        if path not in final or final[path][0] not in ("100644", "100755"):
            raise Error(f"the series adds {path}, but does not leave it as a regular file")
        mode, blob = final[path]
        queue.added[path] = File(git.raw("cat-file", "blob", blob), mode == "100755")
    return queue
