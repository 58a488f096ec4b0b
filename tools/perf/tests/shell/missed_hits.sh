#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reports of missed tracepoint hits (exclusive)
# shellcheck source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=missed/lib.sh
. "$here/missed/lib.sh"

to_pipe() {
	provoke veto "${record[@]}" -e $vetoed,$spared -o - -- provoke hit 100 >pipe.data
}

record_all() {
	local causes=(provoke veto provoke nest provoke user)
	local events=$vetoed,bpf_trace:bpf_trace_printk,user_events:tp_missed
	local probe

	veto text perf stat -e $vetoed,$spared,$vetoed/bypass-bpf/ -- provoke hit 100
	veto csv perf stat -x, -r 3 -e $vetoed --filter 'option != 0' -- provoke hit 100
	veto json perf stat -j -r 2 -e $vetoed,$spared -- provoke hit 100
	veto interval perf stat -j -I 100 -o interval.json -e $vetoed,$spared -- provoke hit 100

	run causes "${causes[@]}" "${record[@]}" -o causes.data -e $events,$spared -- \
		sh -c 'provoke write 7 && exec provoke hit 100'
	veto nothing "${record[@]}" -o nothing.data -e $vetoed --filter 'option != 0' -- \
		provoke hit 100
	veto bypass "${record[@]}" -o bypass.data -e $vetoed/bypass-bpf/ \
		-e cpu-clock/name=mine/ -- provoke hit 100
	run pipe to_pipe
	# shellcheck disable=SC2016
	veto switch "${record[@]}" -o switch.data --switch-output -e $vetoed -- sh -c '
		provoke hit 30
		kill -USR2 $PPID
		until [ -e switch.data.2* ]; do sleep 0.1; done
		provoke hit 12'

	# With one page, perf is woken all the time.
	run waking "${record[@]}" -o waking.data -a -m 1 \
		-e 'sched:sched_waking,sched:sched_wakeup,sched:sched_switch,irq_vectors:*,ipi:*' \
		-- perf bench sched pipe -l 500
	run trace perf trace --no-syscalls -e sched:sched_waking -o trace.txt -- \
		perf bench sched pipe -l 50

	# By number, because nobody may read tracefs.
	probe=tracepoint/config=$(cat /sys/kernel/tracing/events/syscalls/sys_enter_prctl/id)
	run nobody setpriv --reuid=65534 perf stat -e "task-clock,$probe,bypass-bpf/" -- true
}

stat_text() {
	local text

	text=$(printed text)
	equal "$(awk '$2 ~ /^syscalls:/ { print $1 }' <<<"$text" | xargs)" "0 100 100"
	equal "$(grep ' missed ' <<<"$text")" "$vetoed missed 100 hits: $withheld"
	contains "$text" /bypass-bpf/
}

stat_csv() {
	local text

	text=$(printed csv)
	equal "$(grep -v '^# ' <<<"$text" | cut -d, -f1,3)" "0,$vetoed"
	contains "$text" "^# $vetoed missed up to 300 hits: $withheld"
	contains "$text" '^# .*total of 3 runs'
}

stat_json() {
	equal "$(printed json | objects '[(float(c["counter-value"]), c.get("missed-bpf"),
		c.get("missed-size")) for c in o]')" "[(0.0, 100, 0), (100.0, None, None)]"
}

stat_interval() {
	equal "$(grep -v '^#\|^$' "$DATA/interval.json" | objects \
		'[(c["missed-event"], c["missed-bpf"]) for c in o if "missed-bpf" in c]')" \
		"[('$vetoed', 100)]"
	contains "$(printed interval)" "^$vetoed missed 100 hits"
}

# all_causes TEXT
all_causes() {
	equal "$(grep -o '[^ ]* missed .*' <<<"$1")" "$vetoed missed 100 hits: $withheld
bpf_trace:bpf_trace_printk missed 100 hits: recursion
user_events:tp_missed missed 7 hits: record too large"
}

record_says() {
	local text

	text=$(printed causes)
	all_causes "$text"
	contains "$text" /bypass-bpf/
	contains "$text" ftrace
	contains "$text" '8 KiB'
}

report_says() {
	perf report -f --stdio -i "$DATA/causes.data" >stdout 2>stderr
	all_causes "$(cat stdout)"
	all_causes "$(cat stderr)"
	contains "$(cat stdout)" '^# Total Lost Samples: 0$'
	all_causes "$(perf report -f --stats -i "$DATA/causes.data")"
	contains "$(perf report -f -D -i "$DATA/causes.data")" 'missed: bpf 0 recursion 0 size 7$'
}

others_say() {
	all_causes "$(perf script -f -i "$DATA/causes.data" 2>&1 >/dev/null)"
	perf inject -f -i "$DATA/causes.data" -o copy.data
	all_causes "$(perf report --stats -i copy.data)"
}

no_samples() {
	contains "$(perf report -f --stdio -i "$DATA/nothing.data" 2>&1)" \
		"^$vetoed missed up to 100 hits"
}

pipe() {
	contains "$(printed pipe)" "^$vetoed missed 100 hits"
	contains "$(perf report --stdio -i - <"$DATA/pipe.data")" "^# $vetoed missed 100 hits"
}

switch_output() {
	local file

	contains "$(printed switch)" "^$vetoed missed 42 hits"
	for file in "$DATA"/switch.data.*; do
		perf report -f --stats -i "$file"
	done >reports
	equal "$(awk '$2 == "missed" { print $3 }' reports | xargs)" "30 12"
}

bypass() {
	lacks "$(printed bypass)" missed
	equal "$(perf script -f -F event -i "$DATA/bypass.data" | grep -c $vetoed)" 100
	contains "$(perf evlist -f -v -i "$DATA/bypass.data")" 'bypass_bpf: 1'
}

# An update with fewer causes, with more, with none, and with no flags either.
other_sizes() {
	python3 - "$DATA/pipe.data" >crafted <<-'END'
	import struct, sys
	data = open(sys.argv[1], 'rb').read()
	for words in [0, 1], [0, 20, 0, 0, 5], [0], []:
	    data += struct.pack(f'=IHHQQ{len(words)}Q', 78, 0, 24 + 8 * len(words), 4, 0, *words)
	sys.stdout.buffer.write(data)
	END
	equal "$(perf report --stdio -i - <crafted | grep ' missed ')" \
		"# $vetoed missed 121 hits: $withheld"
}

no_alarm() {
	lacks "$(printed waking)" missed
	contains "$(perf script -f -F event -i "$DATA/waking.data" 2>stderr)" sched_waking
	lacks "$(cat stderr)" missed
	lacks "$(printed trace)" missed
	contains "$(cat "$DATA/trace.txt")" sched_waking
	lacks "$(cat "$DATA/trace.txt")" missed
}

# bad_event EVENT REGEX. A usage error is status 129, which refuses() takes for a crash.
bad_event() {
	local status=0

	perf stat -e "$1" true 2>stderr || status=$?
	equal $status 129
	contains "$(cat stderr)" "$2"
}

bad_term() {
	bad_event software/config=0,bypass-bpf/ 'needs a tracepoint, kprobe or uprobe'
	bad_event software/config=0,bypass-bpf=2/ 'expected 0 or 1'
}

if stage record; then
	[ -w /sys/kernel/tracing/user_events_data ] || skip_all "needs root, and CONFIG_USER_EVENTS"
	prepare_to_record
	record_all
	stage read || exit 0
fi

check "perf stat names the event that missed hits, and bypass-bpf counts them" stat_text
check "perf stat -x has comments, with the total of -r and 'up to' for a filter" stat_csv
check "perf stat -j has keys in the event's object, and nothing else" stat_json
check "perf stat -j -I has an object at the end" stat_interval
check "perf record gives each cause, and what to do" record_says
check "perf report shows them from the file" report_says
check "perf script warns, and perf inject keeps them" others_say
check "perf report explains a file with no samples" no_samples
check "they pass through a pipe" pipe
check "each file of --switch-output has its own" switch_output
check "perf record with bypass-bpf has every hit" bypass
check "a record with fewer or more causes is read" other_sizes
check "scheduler and interrupt events, and perf trace, raise no alarm" no_alarm
check "bypass-bpf says what privilege it needs" refused nobody 'needs CAP_PERFMON'
check "bypass-bpf refuses other events and values" bad_term
finish
