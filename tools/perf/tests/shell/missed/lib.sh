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

# objects EXPRESSION: the value of Python's EXPRESSION, where o lists the JSON lines of the input.
objects() {
	python3 -c "import json, sys; o = [json.loads(line) for line in sys.stdin]; print($1)"
}

# Go to $DATA, with provoke in the path, or skip the test.
prepare_to_record() {
	local events=/sys/kernel/tracing/events source selftests

	source=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
	selftests=$source/../../../../testing/selftests

	[ -d $events/syscalls ] || skip_all "needs root, and CONFIG_FTRACE_SYSCALLS"
	[ -d $events/bpf_trace ] || skip_all "needs CONFIG_BPF_EVENTS"
	perf stat -e $vetoed/bypass-bpf/ true 2>/dev/null || skip_all "the kernel lacks bypass-bpf"

	PATH=$DATA:$PATH
	cd "$DATA" || exit
	[ -x provoke ] || cc -D_GNU_SOURCE -I"$selftests" -I"$selftests/perf_events" -o provoke \
		"$source/provoke.c" || skip_all "needs a compiler, and the kernel's source"
}
