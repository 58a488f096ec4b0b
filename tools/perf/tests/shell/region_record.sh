#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf region against a program that logs its own regions (exclusive)
# shellcheck source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=inject/lib.sh
. "$here/inject/lib.sh"
# shellcheck source=lib/terminal.sh
. "$here/lib/terminal.sh"

QUERY=(--pair 'query=%db:query__start(q=arg1:string,n=arg2),%db:query__done')
FAULTS=(-e page-faults:u -c 1 -d --no-data-mmap)

# run NAME[:MODE] OPTION...: the oracle's mode is NAME unless it is given.
run() {
	perf region record -B -o "$DATA/${1%:*}" "${@:2}" oracle "${1#*:}" "$DATA/${1%:*}.log"
}

modes() {
	run nested "${FAULTS[@]}"
	run queries "${QUERY[@]}" "${FAULTS[@]}"
	run compressed:queries "${QUERY[@]}" -z
	run directory:queries "${QUERY[@]}" --threads
	run profile:queries "${QUERY[@]}" -F 100 -g
	perf region record -o - "${QUERY[@]}" oracle queries "$DATA/pipe.log" >"$DATA/pipe"
	run handoff --pair '%db:submit(id=arg1),%db:complete' --key id=arg1
	run closing
	run filtered:queries "${QUERY[@]}" --filter 'n == 2'
	perf record -B -C 0 -o "$DATA/one-cpu" -e 'syscalls:sys_*_sched_setaffinity' \
		oracle queries log
	run syscalls:queries --pair 'syscalls:sys_enter_*sleep,syscalls:sys_exit_*sleep'
}

losses() {
	run lossy "${QUERY[@]}" -e %db:noise -m 16
	run stalled 2>errors
	contains "$(<errors)" 'marks may be missing'
}

unprivileged() {
	as_nobody perf region record -B -N -o "$DATA/nobody" oracle nested "$DATA/nobody.log"
}

# The server runs as another user, and is there before perf.
attached() {
	local answer

	mkfifo ctl ack
	exec 5<>ctl 6<>ack
	ask() {
		sleep 1
		echo "$1" >&5
		read -r -u 6 -t 300 answer
		equal "$answer" ack
	}

	setpriv --reuid 65534 --regid 65534 --clear-groups oracle serve "$DATA/attached.log" &
	server=$!
	trap 'kill $server' EXIT
	until [ -s "$DATA/attached.log" ]; do
		sleep 0.1
	done
	perf region record -B -o "$DATA/attached" "${QUERY[@]}" -p $server --control fifo:ctl,ack &
	ask ping
	ask disable
	ask enable
	ask stop
	wait $!
}

refusals() {
	refused() {
		refuses "$1" perf region record "${@:2}" oracle queries log
		equal "$(ls)" ''
	}
	refused 'does not go with -C' "${QUERY[@]}" -C 0
	refused 'does not go with --overwrite' "${QUERY[@]}" --overwrite
	refused 'need a --pair' --key q
	refused 'fields of sdt_db:query__done' "${QUERY[@]}" --key q
	refuses 'writes no file' perf region top -o file true
	refuses 'in another pid namespace' sh -c \
		'! perf region record -B unshare -pf oracle nested log'
}

batch() {
	perf region top -s q -d 1000 "${QUERY[@]}" oracle queries log >shown
	equal "$(awk '/^SELECT/ { print $2, $3, $4 }' shown | sort | xargs)" '0 36 4 1 36 4 2 36 4'
	equal "$(echo *)" 'log shown'

	perf region top -d 0.5 -n 4 oracle serve log >shown
	equal "$(grep -c '^Regions in the last' shown)" 4
	contains "$(<shown)" '^request +[1-9]'
}

# The end comes long before the kernel reports the loss.
live_loss() {
	perf region top -s q -d 1000 "${QUERY[@]}" -e %db:noise -m 16 oracle lossy log >shown
	contains "$(<shown)" '^SELECT 0 '
	lacks "$(<shown)" '^first +[1-9]'
	contains "$(<shown)" 'a ring buffer was full'
}

screen() {
	trap 'terminal kill-server' EXIT
	# shellcheck disable=SC2016 # for the terminal's shell
	terminal new-session -d -x 80 -y 24 \
		"perf region top -d 0.5 ${QUERY[*]@Q} oracle serve log"'; echo status $?; sleep 999'
	terminal set status off
	terminal resize-window -x 80 -y 24

	shows 1 '^Regions in the last .*by total'
	shows '5,6' '^query +[1-9]'
	shows '7,$' '^    q=SELECT [012] n=[012]$'
	shows 24 '^q quit'
	terminal send-keys '>'
	shows 1 'by p50$'
	terminal send-keys q
	shows '1,$' '^Quality:'
	shows '1,$' '^status 0$'
}

# compared NAME OPTION...: every region that is reported was logged.
compared() {
	perf region report -f -i "$DATA/$1" --json --top 100000 "${@:2}" |
		python3 "$here/region/compare.py" "$DATA/$1.log"
}

all_queries() {
	contains "$(compared "$1" -s q)" '^108 of 108 .* lost=0 .* unended=12 .* unbegun=0'
}

own_regions() {
	contains "$(compared "$1")" '^240 of 240 .* unended=1 .* unbegun=0'
}

closed_descriptor() {
	contains "$(compared closing)" '^80 of 80 .* discarded=1 '
}

partial() {
	equal "$(perf region report -f -i "$DATA/filtered" -s q -x, 2>&1 | grep ^SELECT |
		cut -d, -f1)" 'SELECT 2'
	contains "$(perf region report -f -i "$DATA/one-cpu" --pair '*enter*,*exit*' 2>&1)" \
		'only 1 of [0-9]+ CPUs were recorded'
}

by_key() {
	contains "$(compared handoff -s id)" '^20 of 20 '
}

tracepoints() {
	equal "$(perf region report -f -i "$DATA/syscalls" -x, 2>&1 | grep ^sys |
		cut -d, -f1,3,4)" 'syscalls:sys_enter_clock_nanosleep,119,0'
}

nothing_invented() {
	contains "$(compared lossy -s q)" \
		'^(10[89]|1[1-9].|2..) of 217 .* lost=[1-9].* discarded=[1-9]'
	contains "$(compared stalled)" '^[1-9][0-9]+ of 3003 .* failed_sends=1 .* discarded=[1-9]'
	contains "$(compared attached -s q)" '^[1-9][0-9]+ of .* gaps=1 '
	contains "$(perf region report -f -i "$DATA/attached")" '^request +[1-9]'
}

# tags FILE OPTION...: each page fault's region, and the tag in its address.
tags() {
	script "$@" -F sw:region,addr |
		sed -n 's/^\(.*[^ ]\) \+\([123][012abc]\)00000000\b.*/\1@\2/p' | tr ' ' _ | tally
}

by_thread() {
	equal "$(tags nested)" "40 [none]@1c 40 [none]@2c 40 [none]@3c 40 inner_1@1b 40 inner_2@2b \
40 inner_3@3b 80 outer_1@1a 80 outer_2@2a 80 outer_3@3a"
	equal "$(tags nested --region 'outer 2')" '40 inner_2@2b 80 outer_2@2a'
	equal "$(perf report -f -i "$DATA/nested" --stdio -q -t '|' --region 'outer 1' \
		-F sample,region | tr -d ' ' | grep . | sort -t '|' -k 2)" \
		"$(for name in inner outer; do
			echo "$(script nested -F region | grep -c "^$name 1")|${name}1"
		done)"
}

by_query() {
	equal "$(tags queries --region-field q)" '40 SELECT_0@10 40 SELECT_1@11 40 SELECT_2@12'
	contains "$(perf report -f -i "$DATA/queries" --stdio --sort region,symbol \
		--region-field q)" '% +SELECT 1 +\[\.\] (fault|quer)'
	contains "$(perf evlist -f -i "$DATA/profile")" '^(cpu|task)-clock|cycles'
}

export LC_ALL=C
perf check feature -q libtraceevent || skip_all "perf is built without libtraceevent"
command -v python3 >/dev/null || skip_all "needs python3"

if stage record; then
	[ "$(id -u)" = 0 ] || skip_all "needs root"
	[ -x "$DATA/oracle" ] || cc -O2 -pthread -D_GNU_SOURCE -I"$here/../../include" \
		-o "$DATA/oracle" "$here/region/oracle.c" ||
		skip_all "needs a compiler and <sys/sdt.h>"
	chmod 755 "$SCRATCH"
	chmod 777 "$DATA"
	PATH=$DATA:$PATH

	check 'regions are recorded in every mode' modes
	check 'regions are recorded while perf is held up' losses
	check "an ordinary user records a program's regions" unprivileged
	check 'a running server is recorded, with a pause' attached
	check 'what cannot work is refused before the command runs' refusals
	check 'top prints each interval, and leaves no file' batch
	check 'top pairs nothing across a loss' live_loss
	if command -v tmux >/dev/null; then
		check 'top fits a terminal, and takes keys' screen
	else
		skip 'top fits a terminal, and takes keys' 'needs tmux'
	fi
	stage read || finish
fi

for name in queries compressed directory pipe profile; do
	check "each query is as the program logged it: $name" all_queries $name
done
for name in nested nobody; do
	check "each region of the header is as the program logged it: $name" own_regions $name
done
check "a program that closes the header's descriptor keeps its own files" closed_descriptor
check 'a filter can be for the first event, and missing CPUs are told' partial
check 'requests pair by key across threads' by_key
check 'a glob of tracepoints is a pair' tracepoints
check 'no duration is invented after a loss, a stall or a pause' nothing_invented
check "each sample is in its own thread's region" by_thread
check 'a profile is broken down by query' by_query
finish
