#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Listing SDT markers, and refusing bad ones
# shellcheck source-path=SCRIPTDIR

# shellcheck source=sdt/lib.sh
. "$(dirname "$0")/sdt/lib.sh"

lists() {
	local text

	text=$(HOME=$PWD perf list sdt "$BIN/stripped" | xargs)
	contains "$text" \
		'%oracle:constants [^%]*\[arg1:s32, ?arg2:u32, ?arg3:s8, ?arg4:s64, ?1 site\]'
	contains "$text" '%oracle:constants \[SDT event\]'
	contains "$text" '%oracle:globals [^%]*arg1:unavailable'
	contains "$text" '%oracle:guarded [^%]*1 site, ?semaphore\]'
	contains "$text" '%oracle:many__sites [^%]*arg1:s32\|s64, ?arg2:unavailable\|s64, ?4 sites'
	equal "$(ls -A)" ""
}

lists_json() {
	perf list --json sdt "$BIN/odd" >list.json
	lacks "$(<list.json)" $'\033'
	python3 -c 'import json
print(*(e["EventName"] for e in json.load(open("list.json"))))' >names
	contains "$(<names)" '^%my.app:dash-and.dot .* %odd:text_[a-z0-9_]* '
}

damaged() {
	head -c 9000 "$ORACLE" >short
	for file in "$BIN/too-long" "$BIN/unterminated" ./short; do
		refuses 'has a damaged SDT note' perf list sdt "$file"
	done
	refuses 'unterminated \(1 site, damaged\)' perf stat -e %damaged:name "$BIN/unterminated"
	refuses 'does not point at a nop' perf stat -e %odd:misplaced "$BIN/odd"
}

unknown() {
	refuses '^  %oracle:tick$' perf record -o data -e %oracle:tock "$ORACLE"
	refuses '/libbfd-O2.so \(10 sites\)' perf stat -e %orcle:tick "$BIN/matrix/bfd-shared-O2"
	refuses '/libstdc\+\+.so.6 \([1-9]' perf stat -e %libstdcxx:thrown "$BIN/throw"
	refuses 'No SDT marker matches %sched:sched_switch' \
		perf trace -e %sched:sched_switch "$ORACLE"
}

# perf's status after a usage message is 129, which refuses() takes for a crash.
try_event() {
	perf stat -e "$1" "$ORACLE" || return $(($? == 129 ? 1 : $?))
}

bad_event() {
	refuses "$1" try_event "$2"
}

bad_events() {
	mkfifo fifo
	bad_event 'is named %PROVIDER:NAME' %tick
	bad_event 'no path follows' %oracle:tick@
	bad_event "lack their '\)'" '%oracle:tick(arg1'
	bad_event 'No such file' %oracle:tick@./absent
	bad_event 'Not an ELF file' %oracle:tick@./fifo
	bad_event 'another architecture' "%arm:operands@$BIN/arm64"
	bad_event 'has no arg2: it has 1 argument' '%oracle:tick(arg2)'
	bad_event 'one of arg1 to arg32' '%oracle:tick(%ax)'
	bad_event 'a C identifier' '%oracle:tick(a#b=arg1)'
	bad_event "the kernel's" '%oracle:tick(common_pid=arg1)'
	bad_event 'two arguments are named a' '%oracle:text(a=arg1,a=arg2)'
	bad_event "type is string" '%oracle:tick(arg1:float)'
	bad_event 'narrower than that' '%oracle:tick(arg1:u64)'
	bad_event 'not a pointer' '%oracle:tick(arg1:string)'
}

check "perf list sdt FILE shows arguments, and caches nothing" lists
check "perf list --json keeps a note's text harmless" lists_json
check "damaged notes are named" damaged
check "an unknown marker shows near matches and the files searched" unknown
check "bad events are refused, each with its cause" bad_events
finish
