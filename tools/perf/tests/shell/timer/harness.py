# SPDX-License-Identifier: GPL-2.0
"""Run perf timer on a recording, and print test results as lib/cases.sh does."""

import json
import os
import subprocess
import sys
import traceback

PERF = os.environ.get("PERF", "perf")
US, MS, SECOND = 10**3, 10**6, 10**9


class Recording:
    def __init__(self, path, kallsyms):
        self.path, self.kallsyms = str(path), kallsyms and str(kallsyms)

    def run(self, view, *args, **kwargs):
        command = [PERF, "timer", view, "-f", "-i", self.path, *args]
        if self.kallsyms:
            command[3:3] = ["--kallsyms", self.kallsyms]
        if "input" not in kwargs:
            kwargs["stdin"] = subprocess.DEVNULL
        return subprocess.run(command, capture_output=True, check=False, **kwargs)

    def text(self, view, *args, **kwargs):
        result = self.run(view, *args, **kwargs)
        assert result.returncode == 0, (result.returncode, result.stderr)
        return result.stdout.decode()

    def json(self, view, *args, **kwargs):
        result = json.loads(self.text(view, "--json", *args, **kwargs))
        assert result["quality"]["balanced"], result["quality"]
        return result

    def instances(self, *args):
        return self.json("timehist", *args)["instances"]

    def refuses(self, words, view, *args):
        result = self.run(view, *args)
        assert result.returncode in (1, 129), (result.returncode, result.stderr)
        assert words in result.stderr.decode(), result.stderr
        assert not result.stdout, result.stdout


def select(items, **wanted):
    return [item for item in items if all(item[key] == wanted[key] for key in wanted)]


def one(items, **wanted):
    found = select(items, **wanted)
    assert len(found) == 1, (wanted, found or items[:20])
    return found[0]


def expect(item, **wanted):
    got = {key: item[key] for key in wanted}
    assert got == wanted, f"expected {wanted}, got {got} in {item}"


class Skip(Exception):
    """A test lacks something, which the message names."""


def run_tests(tests, prefix, *args):
    """A test's name is its docstring. Exits if one has failed."""
    failed = False
    for test in tests:
        name = f"{prefix}: {test.__doc__}"
        try:
            test(*args)
            print(f"ok - {name}", flush=True)
        except Skip as why:
            print(f"ok - {name} # SKIP {why}", flush=True)
        except Exception:
            failed = True
            print(f"not ok - {name}")
            for line in traceback.format_exc().splitlines()[-12:]:
                print("#", line[:1500], flush=True)
    if failed:
        sys.exit(1)


def tests_in(namespace):
    return [value for name, value in namespace.items() if name.startswith("test_")]
