#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Missed tracepoint hits in intervals, in samples and in each tool (exclusive)
# shellcheck disable=SC2016 source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=missed/lib.sh
. "$here/missed/lib.sh"

# A workload's function: wait for the file $1 to have $3 lines, or one, that match $2.
await='await() {
	i=0
	until [ "$(grep -c "$2" "$1")" -ge "${3:-1}" ]; do
		[ $((i += 1)) -lt 600 ] && sleep 0.2 || exit 1
	done
}'

# perf top ends when it is told to, and takes the end of its input for a key.
top_until_told() {
	mkfifo keys
	: >top.txt
	provoke veto perf top --stdio -d 1 --no-bpf-event -e $vetoed <>keys >top.txt 2>top.err &
	eval "$await"
	(await top.txt PerfTop && provoke hit 100 && await top.txt 'So far') || true
	echo q >keys
	wait $!
	rm keys
}

stat_to_pipe() {
	provoke veto perf stat record -e $vetoed -- provoke hit 100 | cat >stat.data
}

# by_tool TOOL EVENT OPTIONS WORKLOAD...
by_tool() {
	# shellcheck disable=SC2086
	run "$1" provoke hide "${2/://}" perf "$1" $3 -B -o "$1.data" -- "${@:4}"
}

record_all() {
	local quick='--synth=no --no-bpf-event -m 64'

	veto intervals perf stat -I 200 -o intervals.txt -e "task-clock,{$spared,$vetoed}" -- \
		sh -c "$await; provoke hit 1; await intervals.txt 'missed 1 hit in'
			provoke hit 1; await intervals.txt 'missed 1 hit in' 2"
	veto json perf stat -j -I 200 -o intervals.json -e $vetoed --filter 'option != 0' -- \
		sh -c "$await; provoke hit 1; await intervals.json missed-by"
	veto mean perf stat -j -r 3 -e $vetoed -- \
		sh -c '[ -e once ] || { : >once; exec provoke hit 1; }'
	run stat-record stat_to_pipe

	veto trace perf trace --no-syscalls -e $vetoed -- provoke hit 100
	veto trace-live perf trace --no-syscalls -e $vetoed -- \
		sh -c "$await; provoke hit 1; await trace-live.out 'So far'; provoke hit 9"
	run top top_until_told

	by_tool sched sched:sched_switch "record $quick" sleep 0.1
	by_tool kwork irq:softirq_entry "-k softirq record $quick" sleep 0.3
	by_tool kmem kmem:kmalloc "record $quick" true
	by_tool lock lock:contention_begin "record $quick -a" \
		perf bench sched messaging -p -g 1 -l 10

	# Each CPU has its own number.
	run samples taskset -c 0 "${record[@]}" -B --sample-missed -o samples.data \
		-e $vetoed -e dummy -- sh -c 'provoke hit 1; provoke veto provoke hit 5
			provoke hit 1; provoke veto provoke hit 7; provoke hit 1'
	run group taskset -c 0 "${record[@]}" -B --sample-missed -o group.data \
		-e "{$spared,$vetoed}:S" -- sh -c 'provoke veto provoke hit 2; exec provoke hit 1'
}

intervals() {
	local text

	printed intervals
	text=$(cat "$DATA/intervals.txt")
	equal "$(grep ' missed ' <<<"$text")" "# $vetoed missed 1 hit in this interval
# $vetoed missed 1 hit in this interval
# $vetoed missed 2 hits: $withheld"
}

json_intervals() {
	printed json
	grep -v '^#\|^$' "$DATA/intervals.json" >lines
	equal "$(objects 'sum(c.get("missed-hits", 0) for c in o)' <lines)" 1
	equal "$(objects '{(c["missed-by"], c["missed-upper-bound"], c["interval"] == b["interval"])
		for b, c in zip(o, o[1:]) if "missed-by" in c}' <lines)" "{('$vetoed', True, True)}"
}

whole_numbers() {
	equal "$(printed mean | objects '[repr(c["missed-bpf"]) for c in o]')" "['1']"
}

stat_record() {
	contains "$(printed stat-record)" "^$vetoed missed 100 hits"
	contains "$(perf evlist -v -i - <"$DATA/stat.data")" 'read_format: [A-Z_|]*RUNNING,'
}

trace() {
	contains "$(printed trace)" "^$vetoed missed 100 hits: $withheld"
	contains "$(printed trace)" /bypass-bpf/
}

trace_live() {
	equal "$(printed trace-live | grep ' missed ')" "So far, $vetoed missed 1 hit: $withheld
$vetoed missed 10 hits: $withheld"
}

top() {
	printed top
	contains "$(cat "$DATA/top.txt")" "^So far, $vetoed missed [0-9]+ hits?: $withheld"
	contains "$(cat "$DATA/top.err")" "^$vetoed missed [0-9]+ hits: $withheld"
}

# tool_says TOOL EVENT ARGUMENT...: the recorder and the reader give the same line.
tool_says() {
	local line

	line=$(printed "$1" | grep "^$2 missed [1-9][0-9]* hits\?: $withheld")
	ln -s "$DATA/$1.data" perf.data
	contains "$(perf "$1" -f "${@:3}" 2>&1)" "^$line"
}

# in_samples FILE: the event and the number of each sample
in_samples() {
	perf script -f -F event,missed -i "$1" 2>/dev/null | xargs
}

samples() {
	printed samples
	equal "$(in_samples "$DATA/samples.data")" \
		"$vetoed: missed: 0 $vetoed: missed: 5 $vetoed: missed: 12"
	contains "$(perf report -f -D -i "$DATA/samples.data" 2>&1)" ', lost 0, missed 12$'
	contains "$(perf evlist -f -v -i "$DATA/samples.data")" 'read_format: ID\|LOST\|MISSED'

	perf inject -f -i "$DATA/samples.data" -o copy.data
	equal "$(in_samples copy.data)" "$(in_samples "$DATA/samples.data")"
}

group() {
	printed group
	equal "$(in_samples "$DATA/group.data")" \
		"$spared: missed: 0 $spared: missed: 0 $spared: missed: 0 $vetoed: missed: 2"
}

not_by_default() {
	lacks "$(perf evlist -f -v -i "$DATA/sched.data")" MISSED
	contains "$(in_samples "$DATA/sched.data")" 'missed: N/A'
}

if stage record; then
	[ -e /sys/bus/event_source/devices/tracepoint/caps/format_missed ] ||
		skip_all "the kernel lacks PERF_FORMAT_MISSED"
	prepare_to_record
	record_all
	stage read || exit 0
fi

check "perf stat -I tells after each interval, for the member of a group that missed" intervals
check "perf stat -j -I has an object after the interval's counters" json_intervals
check "perf stat -j -r rounds the mean up to a whole number" whole_numbers
check "perf stat record tells, and keeps to the old format" stat_record
check "perf trace tells when it ends" trace
check "perf trace tells while it runs" trace_live
check "perf top tells while it runs and when it ends" top
check "perf sched tells" tool_says sched sched:sched_switch latency
check "perf kwork tells" tool_says kwork irq:softirq_entry -k softirq report
check "perf kmem tells" tool_says kmem kmem:kmalloc stat
check "perf lock tells" tool_says lock lock:contention_begin contention
check "--sample-missed shows when hits were missed" samples
check "--sample-missed gives each member of a group its own" group
check "without it a recording keeps to the old format" not_by_default
finish
