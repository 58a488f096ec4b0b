#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""sync.py tree|refresh: build/linux from the repository, and back.

Both sides are recorded whenever they agree. A side that still matches the
record may be overwritten; one that does not holds somebody's work.
"""

import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass, field

import gittree
import patchqueue
from gittree import Git
from patchqueue import ROOT, Error, File

BUILD = ROOT / "build"
TREE = BUILD / "linux"
RECORD = TREE / ".git" / "perf-tp.json"


@dataclass
class Record:
    head: str = ""
    files: dict[str, str] = field(default_factory=dict)
    moving_to: str = ""  # a checkout that began and may not have ended

    @staticmethod
    def load() -> "Record":
        return Record(**json.loads(RECORD.read_text())) if RECORD.exists() else Record()

    def save(self) -> None:
        new = RECORD.with_suffix(".new")
        new.write_text(json.dumps(asdict(self)))
        new.replace(RECORD)


def digest(file: File | None) -> str:
    return hashlib.sha256(file.data + bytes([file.executable])).hexdigest() if file else ""


def on_disk(paths: list[str]) -> dict[str, str]:
    return {path: digest(patchqueue.read_file(path)) for path in paths}


def clone() -> None:
    new = BUILD / "linux.new"
    print("==> Creating build/linux", file=sys.stderr)
    shutil.rmtree(new, ignore_errors=True)
    Git(BUILD)("clone", "-q", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
               "-c", "core.autocrlf=false", str((BUILD / "base/linux").resolve()), str(new))
    git = Git(new)
    git("branch", "-m", "perf-tp")
    git("remote", "remove", "origin")
    git("update-ref", "refs/tags/base", "HEAD")
    (new / ".git" / RECORD.name).write_text(json.dumps({"head": git("rev-parse", "HEAD")}))
    new.rename(TREE)


def uncommitted(git: Git) -> str | None:
    if operation := git.unfinished():
        return f"build/linux is in the middle of {operation}"
    if status := git.raw("status", "--porcelain").decode(errors="replace").splitlines():
        return "build/linux has uncommitted changes:\n" + "\n".join(status[:10])
    return None


def finish_move(git: Git, record: Record, base: str) -> None:
    git("update-ref", "refs/tags/base", base)
    record.head, record.moving_to = record.moving_to, ""
    record.save()


def resume_move(git: Git, record: Record, base: str) -> None:
    """After an interrupted checkout the files are a mix; stash them, just in case."""
    (TREE / ".git/index.lock").unlink(missing_ok=True)
    if uncommitted(git):
        git("-c", "user.name=perf-tp", "-c", "user.email=perf-tp@invalid",
            "stash", "push", "-u", "-m", "left by an interrupted make tree")
        print("==> The last make tree was interrupted; what it left is in git stash",
              file=sys.stderr)
    git("checkout", "-q", "-B", "perf-tp", record.moving_to)
    finish_move(git, record, base)


def tree() -> None:
    queue = patchqueue.load()
    files = on_disk(patchqueue.paths(queue))
    if not TREE.exists():
        clone()
    git, record = Git(TREE), Record.load()
    base = Git(BUILD / "base/linux")("rev-parse", "HEAD")
    if not git.succeeds("cat-file", "-e", base):
        git("fetch", "-q", str(BUILD / "base/linux"), "HEAD")
    if record.moving_to:
        resume_move(git, record, base)
    if files == record.files and base == git("rev-parse", "base"):
        return

    if problem := uncommitted(git):
        raise Error(f"the series in the repository has changed, but {problem}\n"
                    "Commit or stash there, then run make tree again")
    if git("rev-parse", "HEAD") != record.head:
        keep = os.environ.get("KEEP")
        if not keep:
            raise Error("the series in the repository has changed, and build/linux has commits"
                        " that were not written back.\n'make tree KEEP=NAME' puts them on a"
                        " branch NAME, to cherry-pick from")
        git("branch", keep)

    head = gittree.assemble(git, base, queue, git.identity() or gittree.PLACEHOLDER)
    record.files, record.moving_to = files, head
    record.save()
    git("checkout", "-q", "-B", "perf-tp", head)
    finish_move(git, record, base)
    print(f"==> build/linux has {len(queue.patches)} patches", file=sys.stderr)


def write(path: str, file: File) -> None:
    new = BUILD / "refresh.new"
    new.write_bytes(file.data)
    new.chmod(0o755 if file.executable else 0o644)
    (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(new, ROOT / path)


def remove(path: str) -> None:
    (ROOT / path).unlink(missing_ok=True)
    for parent in (ROOT / path).parents:
        if parent == ROOT or not parent.is_dir() or any(parent.iterdir()):
            break
        parent.rmdir()


def refresh() -> None:
    if not RECORD.exists():
        raise Error("there is no build/linux to write back: run make tree")
    git, record = Git(TREE), Record.load()
    if record.moving_to:
        raise Error("the last make tree was interrupted: run it again")
    if problem := uncommitted(git):
        raise Error(f"{problem}\nOnly commits are written back")

    head = git("rev-parse", "HEAD")
    files = patchqueue.render(gittree.export(git, "base", head))
    new = {path: digest(file) for path, file in files.items()}
    now = on_disk(sorted(new.keys() | record.files.keys()))
    changes = [path for path in now if now[path] != new.get(path, "")]
    if edited := [path for path in changes if now[path] != record.files.get(path, "")]:
        raise Error("these changed in the repository since build/linux was made, and would be"
                    " overwritten:\n  " + "\n  ".join(edited[:10]) + "\nRun make tree first")

    for path in changes:
        if path in files:
            write(path, files[path])
        else:
            remove(path)
    Record(head, new).save()
    print(f"==> {len(changes)} files changed in the repository", file=sys.stderr)


def main() -> None:
    commands = {"tree": tree, "refresh": refresh}
    if len(sys.argv) != 2 or sys.argv[1] not in commands:
        sys.exit("usage: sync.py tree|refresh")
    try:
        BUILD.mkdir(exist_ok=True)
        with open(BUILD / "sync.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            commands[sys.argv[1]]()
    except (Error, OSError, subprocess.SubprocessError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
