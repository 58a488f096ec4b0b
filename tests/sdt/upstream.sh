#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the guest: perf's own test of SDT markers.

# shellcheck source=tests/sdt/lib.sh
. "$(dirname "$0")/lib.sh"

check "perf test: sdt_markers.sh" "$TREE/tools/perf/tests/shell/sdt_markers.sh"
