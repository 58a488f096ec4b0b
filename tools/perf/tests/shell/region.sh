#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf region with made-up recordings
# shellcheck source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=lib/cases.sh
. "$here/lib/cases.sh"

command -v python3 >/dev/null || skip_all "needs python3"
perf check feature -q libtraceevent || skip_all "perf is built without libtraceevent"

python3 -B "$here/region/made_up.py" "$SCRATCH"
