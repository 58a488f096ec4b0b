#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Marks and parameters in each mode of recording (exclusive)
# shellcheck source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=inject/lib.sh
. "$here/inject/lib.sh"

conflicts() {
	contains "$(perf record --inject=hz,hertz true 2>&1 || true)" \
		"Unknown kernel parameter 'hertz'"
	refused_early 'conflicts with --no-timestamp' --marks --no-timestamp
	refused_early 'conflicts with -k/--clockid monotonic_raw' --marks -k raw
	refused_early 'conflicts with time=0' --inject -e cpu-clock/time=0/
}

modes() {
	local common=(--marks --inject -e page-faults -c 1 -d --no-data-mmap)

	record file "${common[@]}" workload phases
	record callchains "${common[@]}" -g workload phases
	record compressed "${common[@]}" -z workload phases
	record directory "${common[@]}" --threads workload phases
	record overwrite "${common[@]}" --overwrite workload phases
	record aio "${common[@]}" --aio workload phases
	record system "${common[@]}" -a -e dummy workload phases
	perf record --no-bpf-event -o - "${common[@]}" workload phases >"$DATA/pipe"
	unshare -T --monotonic=-1 --boottime=1000 perf record -o "$DATA/timens" "${common[@]}" \
		workload phases
	mkdir "$DATA/switch"
	SWITCH_OUTPUT=1 record switch/part "${common[@]}" --switch-output workload phases
}

parameters() {
	date +%s%N >"$DATA/tod.bounds"
	record tod --inject=realtime,hz --inject-start=jiffies --per-thread -e page-faults -c 1 true
	date +%s%N >>"$DATA/tod.bounds"
	perf stat -x, -e kparam/hz/ true 2>&1 | cut -d, -f1 >"$DATA/hz"
	grep -m1 ' _stext$' /proc/kallsyms >"$DATA/stext"

	unshare -m sh -ec "mount --bind /dev/null /proc/kallsyms
		perf record -B -o $DATA/no-kallsyms --inject=stext -e sched:sched_process_exec true"
}

unprivileged() {
	cd "$DATA" || return
	as_nobody perf record -B -o nobody --marks --inject -e page-faults:u -c 1 -- perf mark mine
	refuses "parameter 'stext': Permission denied" \
		as_nobody perf record -o refused --inject=stext true
}

full_ring() {
	local output

	output=$(record flood --marks -e dummy workload flood 'perf mark more' 2>&1)
	contains "$output" '^Not recorded: the ring buffer for marks is full'
	contains "$output" '^No space left on device, status 1$'
}

after_the_end() {
	mkfifo go said
	record ended --marks -e dummy -- sh -c '(read -r _ <go; perf mark late >said 2>&1) &'
	echo >go
	contains "$(cat said)" 'the recording has ended'
	refuses 'not a recording.s descriptor' env PERF_MARK_FD=0 perf mark text
	refuses 'not the number of a file descriptor' env PERF_MARK_FD=x perf mark text
}

holder() {
	local damage output

	for damage in 0 8 -4096; do
		output=$(record "meddle$damage" --marks -e page-faults -c 1 -d \
			workload meddle $damage 2>&1)
		contains "$output" '^ring holds one mark$'
		contains "$output" '^paused: No space left'
		((damage == 0)) || contains "$output" 'damaged the ring buffer'
	done
	record forged --marks --inject=hz -e dummy workload forge
}

control() {
	local answer

	mkfifo ctl ack
	exec 5<>ctl 6<>ack
	ask() {
		printf '%s\n' "$1" >&5
		read -r -u 6 -t 300 answer
	}

	record control --marks -e dummy -a --control fifo:ctl,ack &
	ask 'mark from  outside'
	equal "$answer" ack
	ask "mark $(printf %01024d 0)"
	equal "$answer" ack
	ask "mark $(printf %01025d 0)stop"
	equal "$answer" 'error: a mark has at most 1024 bytes'
	ask 'mark last'
	ask stop
	wait $!

	record unmarked -e dummy -a --control fifo:ctl,ack &
	ask 'mark one'
	contains "$answer" '^error: .*--marks'
	ask stop
	wait $!
}

replays() {
	local id

	cat >script <<-'END'
	perf mark --event sched:sched_process_exec "filename=$(printf 'a\nb\033')" pid=-5
	perf mark --event raw_syscalls:sys_enter id=7 args=1,0x10
	perf mark --event dma:dma_map_sg device=d phys_addrs=1,2 ents=2000000000 ||
		perf mark --event oom:mark_victim pid=1
	for bad in pid=x pid=2147483648 'pid=1,2' nosuch=1 "filename=$(printf %01024d 0)"; do
		! perf mark --event sched:sched_process_exec "$bad" || exit
	done
	! perf mark --event sched:sched_switch prev_comm=0123456789abcdef || exit
	! perf mark --event sched:nosuch
	END
	record replay --marks -e dummy sh -e script 2>errors
	contains "$(cat errors)" "'pid' takes a number, not 'x'"
	contains "$(cat errors)" "2147483648 is out of range for field 'pid'"
	contains "$(cat errors)" "too long for field 'pid'"
	contains "$(cat errors)" "'nosuch=1' is not FIELD=VALUE"
	contains "$(cat errors)" 'more than 1024 bytes'
	contains "$(cat errors)" "too long for field 'prev_comm'"
	contains "$(cat errors)" "Cannot read the format of 'sched:nosuch'"

	record latin1 --marks -e dummy perf mark --event sched:sched_process_exec filename=$'a\xff'
	record cpumask --marks -e dummy perf mark --event ipi:ipi_send_cpumask cpumask=5,1

	id=$(cat /sys/kernel/tracing/events/sched/sched_process_exec/id)
	perf record --no-bpf-event -o - --marks -e sched:sched_process_exec \
		workload malformed "$id" >"$DATA/malformed"
}

exact_split() {
	local phase

	for phase in a b c; do
		equal "$(faults "$1" $phase | tally)" "100 $phase"
	done
	equal "$(faults "$1" '')" ''
	equal "$(injected "$1" | grep -c ^marker)" 61
	equal "$(injected "$1" | grep '^hz' | tally)" "2 hz = $(cat "$DATA/hz") Hz"
}

switched_split() {
	local part phase parts=("$DATA"/switch/part.*)

	((${#parts[@]} > 1))
	for phase in a b c; do
		for part in "${parts[@]}"; do
			faults "$part" $phase || true
		done >found
		equal "$(tally <found)" "100 $phase"
	done
	for part in "${parts[@]}"; do
		equal "$(injected "$part" | grep -c '^hz')" 2
	done
}

report_phases() {
	local phase

	report() {
		perf report -f -i "$DATA/file" --stdio -q -t '|' -F sample,phase "$@" |
			grep . | tr -d ' '
	}
	for phase in a b c; do
		echo "$(script file --phase $phase -F tid | wc -l)|$phase"
	done >expected
	echo "$(script file --phase '' -F tid | wc -l)|[none]" >>expected
	equal "$(report --sort phase | sort)" "$(sort expected)"
	equal "$(report --phase a --phase c | sort)" "$(grep '|[ac]' expected | sort)"
	refuses 'no phase "d"' perf report -f -i "$DATA/file" --stdio --phase d
	refuses 'has no marks' script tod --phase a
}

# With only the phase to tell them apart, a sample's callers are the sample itself.
children_count_once() {
	perf report -f -i "$DATA/callchains" --stdio -q -g none --children --sort phase >shown
	equal "$(awk '$1 == $2 && $3 ~ /^[abc]$/ { print $3 }' shown | sort | xargs)" 'a b c'
}

start_and_end() {
	equal "$(script tod --show-inject-events -F event |
		sed 's/.*INJECT: //; s/ = .*//; s/.*page-faults.*/samples/' | uniq | xargs)" \
		'hz jiffies realtime samples hz realtime'
	equal "$(injected file | grep -v ^marker | sed 's/ = .*//' | head -n 11 | xargs)" \
		"hz tick_nsec jiffies hrtimer_res monotonic realtime boottime tai online_cpus \
max_sample_rate stext"
	contains "$(injected file)" "^stext = 0x$(cut -d' ' -f1 "$DATA/stext")$"
	contains "$(injected nobody)" '^marker "mine"$'
	equal "$(injected nobody | grep -cE '^(hz|stext)')" 2
}

time_of_day() {
	local before after time

	{ read -r before && read -r after; } <"$DATA/tod.bounds"
	script tod -F tod --ns | sed -n '1p;$p' | date -f - +%s%N >clock
	equal "$(wc -l <clock)" 2
	while read -r time; do
		((before < time && time < after))
	done <clock
	refuses "Can't provide 'tod'" script no-kallsyms -F tod
}

flood_in_order() {
	equal "$(injected flood | sed 's/.*tag //' | md5sum)" "$(seq 20000 | md5sum)"
}

holder_harms_only_marks() {
	local file

	for file in meddle0 meddle8 meddle-4096; do
		equal "$(script $file -F addr | grep -E '^ *[ab]00000000' | tally)" \
			'10 a00000000 20 b00000000'
		equal "$(injected $file | grep -v ^marker)" ''
	done
	equal "$(injected forged | cut -d' ' -f1 | xargs)" 'hz marker hz'
	contains "$(injected forged)" '^marker "forged"$'
}

control_marks() {
	equal "$(injected control)" \
		"$(printf 'marker "%s"\n' 'from  outside' "$(printf %01024d 0)" last)"
}

replay_decoded() {
	equal "$(script replay | sed 's/.*PERF_RECORD_INJECT: //' | head -n 2)" \
		'sched:sched_process_exec (injected): filename=a\nb\x1b pid=-5 old_pid=0
raw_syscalls:sys_enter (injected): NR 7 (1, 10, 0, 0, 0, 0)'
	contains "$(script cpumask)" 'ipi_send_cpumask \(injected\): cpumask=5,1 '
	lacks "$(perf report -f -i "$DATA/replay" --stats)" SAMPLE
}

replay_checked() {
	script malformed >shown 2>errors
	equal "$(sed -n 's/.*PERF_RECORD_INJECT: //p' shown)" \
		'sched:sched_process_exec (injected): filename=ok pid=7 old_pid=8
trace event 65000 (injected), 24 bytes'
	equal "$(grep -c "malformed: field 'filename' lies outside" errors)" 3

	equal "$(script malformed -s "$here/inject/handlers.py" 2>errors | sed 's,/.*/,,')" \
		'exec workload - False 1
exec ok 7 True 0'
	contains "$(cat errors)" "1 of the script's events were injected"

	equal "$(PYTHONIOENCODING=ascii:backslashreplace \
		script latin1 -s "$here/inject/handlers.py")" \
		'exec a\ufffd 0 True 0'
}

aslr() {
	perf inject -f -i "$DATA/tod" -o copy --aslr
	contains "$(injected ./copy)" '^hz'
	perf inject -f -i "$DATA/no-kallsyms" -o copy --aslr
	equal "$(injected ./copy)" ''
}

if stage record; then
	[ "$(id -u)" = 0 ] || skip_all "needs root"
	[ -d /sys/bus/event_source/devices/kparam ] || skip_all "the kernel cannot inject records"
	build_workload

	check 'options that cannot work are refused before the workload runs' conflicts
	check 'marks are recorded in every mode' modes
	check 'parameters are recorded' parameters
	check 'an ordinary user marks, and is refused stext' unprivileged
	check 'a full ring is an error to the caller' full_ring
	check 'perf mark says when there is no recording to mark' after_the_end
	check "the descriptor's holder sees only marks" holder
	check '--control takes marks, and answers when it refuses one' control
	check 'perf mark --event checks its arguments' replays
	stage read || finish
fi

for mode in file pipe directory compressed overwrite aio system timens; do
	check "phases are exact across CPUs: $mode" exact_split $mode
done
check 'phases are exact across --switch-output' switched_split
check 'perf report sorts and selects by phase' report_phases
check 'a callchain counts once towards its phase' children_count_once
check 'parameters come before and after the samples' start_and_end
check 'the tod field needs no -k' time_of_day
check 'no mark of a flood is lost or out of order' flood_in_order
check "the descriptor's holder harms only marks" holder_harms_only_marks
check 'marks from --control are in the file' control_marks
check 'replayed events are decoded, and are not samples' replay_decoded
check 'replayed events are checked, then given to handlers' replay_checked
check 'perf inject --aslr drops stext' aslr
finish
