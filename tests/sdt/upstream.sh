#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: perf's own tests of SDT markers.

# shellcheck source=tests/sdt/lib.sh
. "$(dirname "$0")/lib.sh"

cache_test() {
	contains "$(perf test 'Probe SDT events' 2>&1)" 'Probe SDT events +: Ok$'
}

check "perf test: Probe SDT events" cache_test
check "perf test: sdt_markers.sh" "$TREE/tools/perf/tests/shell/sdt_markers.sh"
