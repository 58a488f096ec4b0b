# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the suites, on the host and in the guest. A suite prints one line for
# each test, "ok - NAME", "not ok - NAME" or "ok - NAME # SKIP WHY".

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
# shellcheck source=tools/perf/tests/shell/lib/cases.sh
. "$ROOT/tools/perf/tests/shell/lib/cases.sh"

PERF_TESTS=$TREE/tools/perf/tests/shell

# perf_tests NAME...: run these shell tests of perf's, which print a line for each case.
# They have all that they need here, so to skip one as a whole is a failure too.
perf_tests() {
	local name

	for name; do
		"$PERF_TESTS/$name.sh" || echo "not ok - $name.sh ended with status $?"
	done
}

# skipped FLAVOUR NAME: true, and says so, if the tests on that kernel are left out.
skipped() {
	[ "$1" = debug ] && [ -n "${SKIP_DEBUG:-}" ] || return 1
	skip "debug: $2" "SKIP_DEBUG is set: nothing ran under KASAN and lockdep"
}

# boot_safely FLAVOUR [OPTION...] COMMAND: as scripts/vm, safe from QEMU's race when
# the kernel patches its own text. FLAVOUR is "" with -k: no module can be built for
# such a kernel, so its CPUs take turns.
boot_safely() {
	local workaround

	if [ -z "$1" ]; then
		"$ROOT/scripts/vm" -s "${@:2}"
		return
	fi
	workaround=$("$ROOT/scripts/module" "$1" "$ROOT/tests/poke-twice") || return
	"$ROOT/scripts/vm" -M "$workaround" -f "$@"
}

# guest FLAVOUR [OPTION...] COMMAND: the same, naming the flavour in each result.
guest() {
	boot_safely "$@" | sed -u -E "s/^((not )?ok)( [0-9]+)?( -)? /\1 - $1: /"
}
