# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites, on the host and in the guest. A suite prints one line for
# each test, "ok - NAME", "not ok - NAME" or "ok - NAME # SKIP WHY".

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT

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
	else
		echo "not ok - $name"
		tail -n 40 "$dir.log" | sed 's/^/# /'
	fi
}

skip() {
	echo "ok - $1 # SKIP $2"
}

# skipped FLAVOUR NAME: true, and says so, if the tests on that kernel are left out.
skipped() {
	[ "$1" = debug ] && [ -n "${SKIP_DEBUG:-}" ] || return 1
	skip "debug: $2" "SKIP_DEBUG is set: nothing ran under KASAN and lockdep"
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

# guest FLAVOUR [OPTION...] COMMAND: as scripts/vm, naming the flavour in each
# result that COMMAND prints. Text can be patched while another CPU runs it.
guest() {
	local workaround

	workaround=$("$ROOT/scripts/module" "$1" "$ROOT/tests/poke-twice") || return
	"$ROOT/scripts/vm" -M "$workaround" -f "$@" | sed -u -E "s/^((not )?ok)( [0-9]+)?( -)? /\1 - $1: /"
}
