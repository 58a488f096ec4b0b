#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Tracepoint filters: why one is refused, and replacing one (exclusive)
# shellcheck disable=SC2086 source-path=SCRIPTDIR

# shellcheck source=lib/cases.sh
. "$(dirname "$0")/lib/cases.sh"

export PERF_CONFIG=/dev/null PERF_BUILDID_DIR=$SCRATCH/buildid
switch=sched:sched_switch
kill=syscalls:sys_enter_kill
record=(perf record -B --synth=no --no-bpf-event)

has() {
	[ -e "/sys/bus/event_source/devices/tracepoint/caps/$1" ]
}

# explained TEXT FILTER COLUMN WHY: TEXT has FILTER, a mark in that column, and WHY.
explained() {
	equal "$(grep -aFx -A2 -m1 "  $2" <<<"$1")" \
		"$(printf '  %s\n  %*s^\n  %s' "$2" "$3" '' "$4")"
}

# refused_by TOOL...
refused_by() {
	local filter='prev_pid == 1 && next_comm == 7' status=0

	"$@" --filter "$filter" >out 2>&1 </dev/null || status=$?
	((status))

	# perf trace adds to the filter, so look for the mark under its 7.
	awk '/^ *\^$/ { print substr(above, length($0), 1) } { above = $0 }' out >marked
	equal "$(cat marked)" 7
	contains "$(cat out)" '^  (Expecting string field|This field is a string)$'
	contains "$(cat out)" "^The fields of $switch are:"
	contains "$(cat out)" '^  next_pid +pid_t$'
}

pointer() {
	local event=syscalls:sys_enter_openat

	: >file
	perf stat -x, -r 2 -e $event --filter 'flags != 7 && filename == "file"' \
		-e $event --filter 'filename.ustring == "file"' -- cat file 2>out
	equal "$(grep -A3 'user memory' out)" \
		"$event: 'filename' points to user memory, so this is never true:
  filename == \"file\"
To compare the string there, write:
  filename.ustring == \"file\""
	equal "$(grep ",$event," out | cut -d, -f1 | xargs)" "0 1"
}

trace_fields() {
	perf trace --no-syscalls -e $kill --filter 'pid == TGID' -- \
		sh -c 'kill -0 $$; kill -0 1; kill -0 $$' 2>out
	equal "$(grep -c $kill out)" 2
}

# session TOOL...: start it, on this shell unless it has -a, to take commands from ask.
session() {
	mkfifo ctl ack
	exec 5<>ctl 6<>ack
	self=$BASHPID
	[[ " $* " == *' -a '* ]] || set -- "$@" -p "$self"
	"$@" --control fifo:ctl,ack 2>err &
	perf=$!
	trap 'kill $perf 2>/dev/null' EXIT
	ask ping ack
}

# ask COMMAND ANSWER
ask() {
	local answer

	printf '%s\n' "$1" >line
	cat line >&5
	read -r -u 6 -t 300 answer
	equal "$answer" "$2"
}

end_session() {
	trap - EXIT
	kill -INT $perf
	wait $perf || true
}

# Two hits with the pid 1, and three with this shell's.
hits() {
	kill -0 1 1 "$self" "$self" "$self"
}

# refusal EVENT FILTER COLUMN WHY
refusal() {
	local lines

	lines=$(wc -l <err)
	ask "filter $1 $2" "error: $4"
	explained "$(tail -n +$((lines + 1)) err)" "${2//$'\t'/ }" "$3" "$4"
}

reasons_of_the_kernel() {
	session perf stat -e $switch,$kill
	refusal $switch 'nosuch == 1' 0 'Field not found'
	refusal $switch '(prev_pid == 1' 0 "Too many '('"
	refusal $switch $'prev_comm == "\xc3\xa9"\t&& CPU = 1' 24 'Invalid operator'

	# The same text is wrong in two ways, and the log has both.
	refusal $switch 'prev_pid == "1"' 12 'Expecting numeric field'
	refusal $kill 'prev_pid == "1"' 0 'Field not found'

	# For this the kernel has no message.
	ask "filter $switch == 1" 'error: Operation not permitted'
	end_session
	contains "$(cat err)" 'every event: common_pid, CPU, COMM, TGID, UID$'
}

reasons_of_perf() {
	local raw=raw_syscalls:sys_enter

	session perf stat -e $switch,$kill,$raw
	refusal $switch '(prev_comm == "a&&b") || nosuch == 1' 25 'Field not found'
	refusal $switch 'prev_pid == "1"' 12 'This field is not a string'
	refusal $switch 'prev_comm == 1' 13 'This field is a string'
	refusal $switch 'prev_comm == "sh' 13 'Missing matching quote'
	refusal $switch 'prev_pid ==' 11 'Expecting a value'
	refusal $switch 'common_type == -1' 15 'This field is unsigned'
	refusal $switch 'TGID == 1' 0 'This kernel does not have this field'
	refusal $switch 'prev_pid == next_pid' 12 'This kernel cannot compare two fields'
	refusal $raw 'args[0] == 1' 0 'This kernel cannot filter on an element of an array'
	refusal $kill 'pid == -1' 7 \
		"This kernel takes no negative number for a system call's argument"
	end_session
	contains "$(cat err)" 'every event: common_pid, CPU, COMM$'
}

replace_in_stat() {
	local long

	session perf stat -x, -e task-clock -e $kill --filter 'pid == 1'
	hits
	ask "filter $kill  pid == $self " ack
	hits
	ask "filter $kill nosuch == 1" 'error: Field not found'
	ask "filter $kill" 'error: usage: filter EVENT FILTER'
	ask filter 'error: usage: filter EVENT FILTER'
	ask 'filter nosuch pid == 1' 'error: no event has that name'
	ask 'filter task-clock pid == 1' 'error: the event is not a tracepoint'

	# What fits of this line is valid, and the rest would be a command.
	long=$(printf '%-4096s' "filter $kill pid == 1")
	ask "${long}disable" 'error: a command has at most 4095 bytes'
	hits
	ask "${long:0:4095}" ack
	hits
	ask "filter $kill 0" ack
	hits
	ask disable ack
	end_session
	equal "$(grep ",$kill," err | cut -d, -f1)" $((2 + 3 + 3 + 2 + 5))
}

replace_in_record() {
	session "${record[@]}" -e $kill --filter 'pid == 1'
	hits
	ask "filter $kill pid != 1" ack
	hits
	ask stop ack
	trap - EXIT
	wait $perf
	equal "$(perf script -F trace | awk '{ print ($2 == "0x00000001,") }' | xargs)" "1 1 0 0 0"
}

# perf and this shell both read their fifos a byte at a time.
keeps_exclude_perf() {
	local read=syscalls:sys_enter_read

	session "${record[@]}" -a -e $read --exclude-perf
	ask "filter $read count == 1" ack
	ask "filter $read 0" ack
	ask stop ack
	trap - EXIT
	wait $perf
	perf script -F pid | sort -u >pids
	contains "$(cat pids)" "^ *$self *$"
	lacks "$(cat pids)" "^ *$perf *$"
}

cannot_replace() {
	session perf stat -x, -e $kill
	ask "filter $kill 0" ack
	ask "filter $kill pid == 1" ack
	ask "filter $kill pid != 1" 'error: this kernel cannot replace a filter'
	hits
	ask disable ack
	end_session
	equal "$(grep ",$kill," err | cut -d, -f1)" 2
}

perf check feature -q libtraceevent || skip_all "needs libtraceevent"
[ -d /sys/kernel/tracing/events/syscalls ] || skip_all "needs root, and CONFIG_FTRACE_SYSCALLS"

check "perf stat says why a filter is refused" refused_by perf stat -a -e $switch
check "perf record says why" refused_by "${record[@]}" -a -e $switch
check "perf trace says why" refused_by perf trace --no-syscalls -e $switch
check "perf top says why" refused_by perf top --stdio --no-bpf-event -e $switch
check "a string that is compared with a pointer gets a hint, once" pointer

if has filter_replace; then
	check "the kernel's reasons are shown in their places" reasons_of_the_kernel
	check "perf trace takes a field on the right" trace_fields
	check "perf stat replaces a filter, or says why not and keeps the old" replace_in_stat
	check "perf record replaces a filter" replace_in_record
	check "a new filter keeps --exclude-perf" keeps_exclude_perf
else
	check "perf finds the reasons that this kernel does not give" reasons_of_perf
	check "a first filter can be set, and this kernel cannot replace it" cannot_replace
fi
finish
