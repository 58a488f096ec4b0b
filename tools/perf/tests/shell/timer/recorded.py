# SPDX-License-Identifier: GPL-2.0
"""For the scripts that check what record.sh has recorded. They take DIR NAME HZ TRAIT..."""

import functools
import os
import pathlib
import subprocess
import sys

from harness import Recording

DIR, NAME, HZ, TRAITS = pathlib.Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), sys.argv[4:]
PATCHED, LOWRES, PERIODIC = (trait in TRAITS for trait in ("patched", "lowres", "periodic"))
TESTS = []


def needs(*traits):
    def register(test):
        if all(trait in TRAITS for trait in traits):
            TESTS.append(test)
        return test
    return register


def recording(name):
    return Recording(DIR / f"{name}.data", DIR / "kallsyms")


@functools.cache
def view(name, *args):
    return recording(name).json(*args)


def carried(name):
    "With the symbols that it carries"
    return Recording(DIR / f"{name}.data", None)


def output(perf, command, name, *args, **env):
    result = subprocess.run([perf, *command.split(), "-f", "-i", DIR / f"{name}.data", *args],
                            stdin=subprocess.DEVNULL, capture_output=True, check=True,
                            env={**os.environ, **env})
    return result.stdout.decode(errors="replace")


def script(perf, name, *args):
    return output(perf, "script", name, *args, LD_PRELOAD=DIR / "no-plugins.so")
