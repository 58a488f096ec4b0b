#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf timer with made-up recordings
# shellcheck source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=lib/cases.sh
. "$here/lib/cases.sh"

command -v python3 >/dev/null || skip_all "needs python3"
perf check feature -q libtraceevent || skip_all "perf is built without libtraceevent"
export PYTHONDONTWRITEBYTECODE=1

python3 "$here/timer/pairing.py" "$SCRATCH"
python3 "$here/timer/output.py" "$SCRATCH"
python3 "$here/timer/gaps.py" "$SCRATCH"
python3 "$here/timer/causes.py" "$SCRATCH"
python3 "$here/timer/phases.py" "$SCRATCH"
