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
	bad_event 'an address: it is not a pointer' '%oracle:tick(+8(arg1))'
	bad_event 'not a pointer' '%oracle:tick(arg1:symbol)'
	bad_event "lack their '\)'" '%oracle:text(+8(arg1)'
	bad_event 'at most 6 pointers' '%oracle:text(+0(+0(+0(+0(+0(+0(+0(arg1))))))))'
	bad_event 'at most 1 GB' '%oracle:text(+99999999999999999999(arg1))'
	bad_event 'has no arg3' '%oracle:text(arg1:string[arg3])'
	bad_event '1 to 3000 bytes' '%oracle:text(arg1:string[0])'
	bad_event '1 to 3000 bytes' '%oracle:text(arg1:string/3001)'
	bad_event '1 to 3000 bytes' '%oracle:text(arg1:x64[376])'
	bad_event "a '\]' is missing" '%oracle:text(arg1:string[arg2)'
	bad_event 'something follows' '%oracle:text(arg1:symbol[2])'
}

bad_filter() {
	refuses "$1" perf stat -e "%oracle:text$2" --filter "$3" "$ORACLE"
}

bad_filters() {
	bad_filter 'Its fields: arg1, arg2. Arguments count from arg1' '' 'arg0 == 1'
	bad_filter 'names arg2, which is not a field' '(arg1,n=arg2)' 'n > 0 && arg2 == 1'
	bad_filter 'arg1 is a number.*arg1:string' '' 'arg1 == "hello"'
	bad_filter 'arg1 is text' '(arg1:string)' 'arg1 == 5'
	bad_filter 'takes only ==' '(arg1:string[arg2])' 'arg1 ~ "*d"'
	bad_filter 'is an array' '(arg1:x8[4])' 'arg1[4] == 0'
}

arm64_indexed() {
	contains "$(perf list sdt "$BIN/arm64" | xargs)" \
		'%arm:indexed [^%]*arg1:u64, ?arg2:s8, ?arg3:unavailable'
}

lists_by_name() {
	contains "$(HOME=$PWD perf list sdt 2>&1)" "'perf list sdt PROGRAM'"
	contains "$(PATH=$BIN:$PATH perf list sdt oracle)" '%oracle:tick'
	contains "$(LD_LIBRARY_PATH=$BIN perf list sdt libgold-O0.so)" '%oracle:tick'
	contains "$(perf list sdt "$BIN/matrix/bfd-shared-O2" | xargs)" \
		'/libbfd-O2.so: %oracle:constants'
}

lists_process() {
	serve "$BIN/matrix/bfd-shared-O2" serve
	contains "$(perf list sdt -p "$server" | xargs)" '/libbfd-O2.so: %oracle:constants'
	contains "$(perf list --raw-dump -p "$server")" '%oracle:tick'
	refuses 'No such process' perf list sdt -p 99999999
}

check "perf list sdt FILE shows arguments, and caches nothing" lists
check "perf list sdt takes nothing, a command, a library, or a program's libraries" lists_by_name
check "perf list sdt -p" lists_process
check "perf list --json keeps a note's text harmless" lists_json
check "damaged notes are named" damaged
check "an unknown marker shows near matches and the files searched" unknown
check "bad events are refused, each with its cause" bad_events
check "bad filters are refused, each with what to type" bad_filters
check "arm64's indexed operands" arm64_indexed
finish
