#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf timer against timers that log themselves (exclusive)
# shellcheck source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=lib/cases.sh
. "$here/lib/cases.sh"

command -v python3 >/dev/null || skip_all "needs python3"
perf check feature -q libtraceevent || skip_all "perf is built without libtraceevent"
export PYTHONDONTWRITEBYTECODE=1

[ -n "${PERF_TEST_STEP_CLOCK:-}" ] || skip_all "it steps the clock: set PERF_TEST_STEP_CLOCK"
[ "$(id -u)" = 0 ] || skip_all "needs root"
grep -q 'resolution: *1 nsecs' /proc/timer_list || skip_all "needs high-resolution timers"
bash "$here/timer/build.sh" "$SCRATCH" || skip_all "needs a compiler and a static C library"

hz=$(zcat -f /proc/config.gz "/boot/config-$(uname -r)" 2>/dev/null |
	sed -n 's/^CONFIG_HZ=//p' | head -n 1) || :
[ -n "$hz" ] || skip_all "cannot find the kernel's configuration"

# TIMER_MODULE may name timer/module/timer_oracle.ko, built for this kernel.
traits=(${TIMER_MODULE:+module})
if grep -q reason /sys/kernel/tracing/events/timer/timer_cancel/format; then
	traits+=(patched)
fi

steps=(oracles)
[ "$(nproc)" = 1 ] || steps+=(gaps causes threshold)
[ ! -e /sys/fs/cgroup/cgroup.procs ] || [[ ${traits[*]} != *patched* ]] || steps+=(owners)
! command -v tmux >/dev/null || steps+=(terminal)

bash "$here/timer/record.sh" "$SCRATCH" "${TIMER_MODULE:-}" "${steps[@]}"
for script in oracle modes spikes; do
	python3 "$here/timer/$script.py" "$SCRATCH" live "$hz" "${traits[@]}" "${steps[@]}"
done
python3 "$here/timer/output.py" "$SCRATCH" "$SCRATCH/oracles.data" "$SCRATCH/kallsyms"
