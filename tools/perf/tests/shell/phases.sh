#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Phases on any kernel, and in each tool (exclusive)
# shellcheck source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=inject/lib.sh
. "$here/inject/lib.sh"

FAULTS=(--marks -e page-faults -c 1 -d --no-data-mmap)

# Without its environment, the workload has only the socket.
modes() {
	local workload=(env -i "$DATA/workload" phases)

	record socket "${FAULTS[@]}" "${workload[@]}"
	record socket-threads "${FAULTS[@]}" --threads "${workload[@]}"
	record socket-timens "${FAULTS[@]}" unshare -T --monotonic=1000 "${workload[@]}"
	unshare -T --monotonic=-1 perf record -o "$DATA/socket-own-timens" "${FAULTS[@]}" \
		unshare -T --monotonic=5 "${workload[@]}"
	perf record --no-bpf-event -o - "${FAULTS[@]}" "${workload[@]}" >"$DATA/socket-pipe"
	record functions --marks -e page-faults:u -c 1 workload functions
}

outside() {
	refuses 'Not inside a recording' perf mark text
	equal "$(perf mark -q text 2>&1)" ''
	equal "$(workload once)" 'No such file or directory'
	contains "$(perf record --allow-marks 'no such' true 2>&1 || true)" "no user 'no such'"
}

# background NAME OPTION...: start a recording of nothing, and wait until it listens.
background() {
	mkfifo "$1.go"
	perf record -B --no-bpf-event -o "$DATA/$1" -e dummy "${@:2}" cat "$1.go" 2>"$1.errors" &
	until grep -q "@perf-mark/$!$" /proc/net/unix; do
		kill -0 $!
		sleep 0.1
	done
}

# end_recording NAME PID
end_recording() {
	echo >"$1.go"
	wait "$2"
}

second_terminal() {
	local first second

	background first --marks
	first=$!
	perf mark 'to the only one'
	perf mark -q 'not covered'
	equal "$(workload once)" 'No such file or directory'
	refuses 'has ended' env PERF_MARK_PID=$$ perf mark 'of another recording'

	background second --marks
	second=$!
	refuses "perf mark -p $second" perf mark 'to which'
	perf mark -p $second 'to the second'
	end_recording first $first
	end_recording second $second
	equal "$(injected first)" 'marker "to the only one"'
	equal "$(injected second)" 'marker "to the second"'
}

strangers() {
	background closed --marks -a
	refuses 'not started with --allow-marks 65534' as_nobody perf mark refused
	equal "$(as_nobody workload once)" 'Permission denied'
	perf mark -q covered
	end_recording closed $!
	contains "$(<closed.errors)" 'Refusing marks from user 65534'
	equal "$(injected closed)" 'marker "covered"'

	background open --allow-marks 65534
	as_nobody perf mark allowed
	end_recording open $!
	equal "$(injected open)" 'marker "allowed"'

	record dropped --marks -e dummy env -i "PATH=$PATH" \
		setpriv --reuid 65534 --regid 65534 --clear-groups perf mark 'of the workload'
	equal "$(injected dropped)" 'marker "of the workload"'
}

# An ordinary user's recording must not get root's marks, unless root says so.
distrust() {
	local pid

	chmod 777 .
	mkfifo -m 666 go
	setpriv --reuid 65534 --regid 65534 --clear-groups \
		perf record -B -N -o "$DATA/nobody-marks" --marks -e dummy:u cat go &
	pid=$!
	until grep -q "@perf-mark/$pid$" /proc/net/unix; do
		kill -0 $pid
		sleep 0.1
	done
	refuses 'Not inside a recording' perf mark secret
	equal "$(PERF_MARK_PID=$pid workload once)" 'No such file or directory'
	perf mark -p $pid chosen
	echo >go
	wait $pid
	equal "$(injected nobody-marks)" 'marker "chosen"'
}

attached() {
	as_nobody workload once wait >result &
	until pgrep -x workload >pid; do
		sleep 0.1
	done
	record attached --marks -e dummy -p "$(<pid)"
	equal "$(<result) $(injected attached)" 'Success marker "once"'
}

counts() {
	local count=(perf stat --marks -o counts -e syscalls:sys_enter_madvise
		--filter 'len_in == 4096')

	"${count[@]}" -x, workload functions
	equal "$(grep -v '^#' counts | cut -d, -f1,2 | xargs)" '[none],0 cold,100 warm,200'

	"${count[@]}" -e task-clock,duration_time workload phases
	equal "$(awk '/Phase|stats for/ { print $2 } /madvise/ { print $1 }' counts |
		head -n 9 | xargs)" '[none]: 0 a: 100 b: 100 c: 100 counter'
	awk '/elapsed/ { sum += last; last = $1 } /seconds (user|sys)/ { cpu += $1 }
	     END { exit !(cpu > 0 && sum > 0.9 * last && sum < 1.1 * last) }' counts

	equal "$(grep -c '[1-9][0-9,]* .*duration_time' counts)" 5

	"${count[@]}" -j --summary perf mark $'a"\n,\xff'
	python3 -c 'import json, sys
print(*(ascii(json.loads(line).get("phase")) for line in sys.stdin))' <counts >keys
	equal "$(<keys)" "'' 'a\"\\n,\\ufffd' None"
	"${count[@]}" -x, perf mark '=a,"b"'
	contains "$(<counts)" "^\"'=a,\"\"b\"\"\",[0-9]"

	"${count[@]}" --timeout 3000 --pre 'perf mark -q early' \
		sh -c 'while perf mark a; do :; done' || true
	contains "$(<counts)" "Phase 'a'"

	refuses 'cannot split user_time' "${count[@]}" -e user_time true
	refuses 'does not go with -I' "${count[@]}" -I 100 true
	refuses 'does not go with -r' "${count[@]}" -r 2 true
}

exact_split() {
	local phase

	for phase in a b c; do
		equal "$(faults "$1" $phase | tally)" "100 $phase"
	done
	equal "$(injected "$1" | grep -c ^marker)" 61
}

field() {
	equal "$(script socket -F phase,addr | sed -n 's/^\(.*\) \+\([abc]\)00000000$/\1\2/p' |
		tr -d ' ' | tally)" '100 aa 100 bb 100 cc'
	contains "$(script socket -F +phase | head -n 1)" ': \[none\] '
	equal "$(script socket -F phase --phase '[none]' | sort -u | xargs)" '[none]'
}

two_phases() {
	local diff=(perf diff -f -p -t '|' -s symbol)

	"${diff[@]}" --phase cold --phase warm "$DATA/functions" >shown
	contains "$(<shown)" '\[1\] .*functions phase warm'
	equal "$(awk -F'|' '/in_/ { print $2 + 0, $4 + 0, $5 }' shown | sort | xargs)" \
		'0 200 [.] in_warm 100 0 [.] in_cold'
	lacks "$("${diff[@]}" --phase cold "$DATA/functions" "$DATA/functions")" in_warm
	refuses 'no phase "hot"' "${diff[@]}" --phase cold --phase hot "$DATA/functions"
	refuses 'or one for each' "${diff[@]}" --phase cold --phase warm a b c
}

annotated() {
	local annotate=(perf annotate -f -i "$DATA/functions" --stdio -d workload)

	"${annotate[@]}" --phase warm >shown
	contains "$(<shown)" '\(200 samples'
	lacks "$(<shown)" '<in_cold>:'
	refuses 'no phase "hot"' "${annotate[@]}" --phase hot
}

if stage record; then
	[ "$(id -u)" = 0 ] || skip_all "needs root"
	build_workload

	check 'marks are recorded without a descriptor, in every mode' modes
	check 'outside a recording, perf mark fails unless it has -q' outside
	check 'a second terminal marks the only recording, or a chosen one' second_terminal
	check 'only those whom the owner allows can mark' strangers
	check "a mark does not go to another user's recording" distrust
	check 'a running program finds a recording that attaches to it' attached
	check 'perf stat counts each phase exactly' counts
	stage read || finish
fi

for mode in socket socket-{threads,timens,own-timens,pipe}; do
	check "phases are exact across CPUs: $mode" exact_split "$mode"
done
check 'perf script has the phase field' field
check 'perf diff compares two phases' two_phases
check 'perf annotate counts one phase' annotated
finish
