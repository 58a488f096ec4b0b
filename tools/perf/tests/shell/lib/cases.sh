#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# For shell tests that have many cases. Each case is a command or a function,
# run by check(). It prints one line: "ok - NAME", "not ok - NAME" followed by
# the end of its output, or "ok - NAME # SKIP WHY". A failure does not stop the
# other cases. The test ends with finish().

set -euo pipefail

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

# Some tests first record into $DATA, and then read from there. To record on a slow
# machine and read on another, set PERF_TEST_STAGE to "record" and then to "read",
# and name the same directory in PERF_TEST_DATA.
DATA=${PERF_TEST_DATA:-$SCRATCH/data}

# stage record|read: is that part of the test to run?
stage() {
	mkdir -p "$DATA"
	[ "${PERF_TEST_STAGE:-$1}" = "$1" ]
}

# check NAME COMMAND...: one test, in an empty directory. It fails at the first
# command that fails, and only then shows its output.
check() {
	local name=$1 dir status
	shift

	dir=$(mktemp -d -p "$SCRATCH")
	set +e
	(
		set -eE
		trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
		cd "$dir"
		"$@"
	) >"$dir.log" 2>&1
	status=$?
	set -e
	if ((status == 0)); then
		echo "ok - $name"
		touch "$SCRATCH/.passed"
	else
		touch "$SCRATCH/.failed"
		echo "not ok - $name"
		tail -n 40 "$dir.log" | sed 's/^/# /'
	fi
}

# skip NAME WHY
skip() {
	echo "ok - $1 # SKIP $2"
}

# skip_all WHY: end the test before its first case.
skip_all() {
	skip "${0##*/}" "$1"
	exit 2
}

# equal ACTUAL EXPECTED
equal() {
	[ "$1" = "$2" ] && return
	printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2
	return 1
}

# contains TEXT REGEX, lacks TEXT REGEX
contains() {
	grep -aqE -- "$2" <<<"$1" && return
	printf 'no line matches /%s/ in:\n%s\n' "$2" "$1" >&2
	return 1
}

lacks() {
	grep -aE -- "$2" <<<"$1" >&2 || return 0
	echo "these lines should not match /$2/" >&2
	return 1
}

# refuses REGEX COMMAND...: COMMAND must fail, not crash, and say REGEX.
refuses() {
	local pattern=$1 output status=0
	shift

	output=$("$@" 2>&1) || status=$?
	if ((status == 0 || (status > 128 && status < 160))); then
		printf '%s ended with status %d:\n%s\n' "$*" "$status" "$output" >&2
		return 1
	fi
	contains "$output" "$pattern"
}

# finish: exit as perf test expects, with 1 if a case failed and 2 if none ran.
finish() {
	[ ! -e "$SCRATCH/.failed" ] || exit 1
	[ -e "$SCRATCH/.passed" ] || exit 2
	exit 0
}
