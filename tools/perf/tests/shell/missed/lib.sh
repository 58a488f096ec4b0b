#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2034 source-path=SCRIPTDIR

# shellcheck source=../lib/cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/cases.sh"

vetoed=syscalls:sys_enter_prctl
spared=syscalls:sys_exit_prctl
withheld="withheld by a BPF program"
record=(perf record --synth=no --no-bpf-event)
export PERF_CONFIG=/dev/null PERF_BUILDID_DIR=$SCRATCH/buildid

# run NAME COMMAND...: leave what it prints in NAME.out, followed by its status.
run() {
	local status=0

	"${@:2}" >"$1.out" 2>&1 || status=$?
	echo "status $status" >>"$1.out"
}

veto() {
	run "$1" provoke veto "${@:2}"
}

# printed RUN: what a run printed, if it succeeded.
printed() {
	equal "$(tail -n 1 "$DATA/$1.out")" "status 0" || { cat "$DATA/$1.out" >&2 && return 1; }
	head -n -1 "$DATA/$1.out"
}

# refused RUN REGEX
refused() {
	contains "$(cat "$DATA/$1.out")" "$2"
	lacks "$(cat "$DATA/$1.out")" '^status (0|1(29|[3-5].))$'
}
