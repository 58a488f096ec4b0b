#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Values recorded from SDT markers (exclusive)
# shellcheck disable=SC2016 source-path=SCRIPTDIR

# shellcheck source=sdt/lib.sh
. "$(dirname "$0")/sdt/lib.sh"
need_uprobes

# The program prints what its markers were given.
matches_oracle() {
	record -e '%oracle:*' "$1"
	equal "$(wc -l <out)" 10
	equal "$(samples)" "$(<out)"
	lacks "$(<err)" 'left out'
	no_probes
}

stripped() {
	record -e '%oracle:*' "$BIN/stripped"
	equal "$(samples)" "$(sed 's/^globals.*/globals/' out)"
	contains "$(<err)" 'globals: arg1 .* may be stripped'
}

# There, 64-bit arguments may be in two registers, and are then left out.
compat() {
	record -e '%oracle:[cgmt]*' "$BIN/oracle32"
	equal "$(samples)" "$(grep -v ^integers out)"
}

handler() {
	record -e %oracle:tick "$ORACLE" family
	printf 'def sdt_oracle__tick(*fields):\n    print("tick", fields[-1])\n' >handler.py
	equal "$(perf script -i perf.data -s handler.py | xargs)" "tick 1 tick 2 tick 3"
}

named() {
	record -e '%oracle:text(word=arg1:string,$vars),%oracle:constants(low=arg2:x16)' "$1"
	equal "$(samples)" $'constants low=0x2800\ntext word="hello, world" arg2=1'
}

odd_notes() {
	record -e '%my.app:dash-and.dot,%odd:two-sites,%odd:[hlpu]*,%odd:text*' "$BIN/odd"
	equal "$(samples | sed 's/^text_[a-z0-9_]*$/text/')" "dash-and.dot arg1=-2
high arg1=18 arg2=52
lost arg5=-2
two__sites arg1=-2 arg2=4660
two__sites arg2=4660
unreachable
text
plain"
	contains "$(<err)" 'two__sites: arg1 .* left out at 1 of 2 sites'
	contains "$(<err)" 'unreachable may not fire'
	lacks "$(<err)" $'\033'
	no_probes
}

counts() {
	equal "$(count -e %oracle:many__sites -e '%oracle:[ci]*' "$ORACLE" | sort)" \
		$'1 sdt_oracle:constants\n2 sdt_oracle:integers\n4 sdt_oracle:many__sites'
}

repeats() {
	equal "$(count -r 2 -e sdt_oracle:guarded "$BIN/matrix/lld-pie-O2")" "1 sdt_oracle:guarded"
}

filters() {
	record -e %oracle:many__sites --filter 'arg1 == 7 || arg2 < 0' "$ORACLE"
	equal "$(samples)" $'many__sites arg1=-3 arg2=-2000000000\nmany__sites arg1=7'
	equal "$(count -e %oracle:many__sites --filter 'arg1 < 0' \
		-e '%oracle:text(word=arg1:string)' --filter 'word ~ "bye*"' "$ORACLE")" \
		$'3 sdt_oracle:many__sites\n0 sdt_oracle:text'
}

groups() {
	record -e '{%oracle:[ci]*}:u,{sched:sched_process_fork,%oracle:g*},%oracle:t*' "$ORACLE"
	equal "$(perf evlist -i perf.data -g | grep -v '^#')" \
		"{sdt_oracle:integers,sdt_oracle:constants}
{sched:sched_process_fork,sdt_oracle:guarded,sdt_oracle:globals}
sdt_oracle:text
sdt_oracle:tick"
	equal "$(samples | grep -c ' arg1=')" 6
	contains "$(perf evlist -i perf.data -v)" '^sdt_oracle:constants.*exclude_hv: 1'
}

callchains() {
	record -g -e %oracle:guarded "$BIN/matrix/bfd-pie-O0"
	contains "$(perf script -i perf.data -F ip,sym | awk '{ print $2 }' | xargs)" \
		'^fire fire_guarded fire_all main'
	record -e "%oracle:guarded@$BIN/matrix/bfd-pie-O0/call-graph=fp,max-stack=2/:u" \
		"$BIN/matrix/bfd-pie-O0"
	contains "$(perf evlist -i perf.data -v)" 'CALLCHAIN.*exclude_hv: 1.*sample_max_stack: 2'
}

percent_in_term() {
	contains "$(count -e software/config=2,name=%faults/ true)" '^[0-9]+ faults$'
}

kernel_maps() {
	record -e %oracle:tick "$ORACLE" family
	lacks "$(perf script -i perf.data --show-mmap-events)" kernel.kallsyms
	record -e %oracle:tick,sched:sched_process_fork "$ORACLE" family
	contains "$(perf script -i perf.data --show-mmap-events)" 'kernel.kallsyms.*_text'
}

traces() {
	perf trace -o trace -e '%oracle:text(word=arg1:string,n=arg2),%oracle:many__sites' "$ORACLE"
	equal "$(grep -o 'sdt_.*' trace)" 'sdt_oracle:many__sites(arg1: -3)
sdt_oracle:many__sites(arg1: -2000000000)
sdt_oracle:many__sites(arg1: -3, arg2: -2000000000)
sdt_oracle:many__sites(arg1: 7)
sdt_oracle:text(word: "hello, world", n: 1)'
	no_probes
}

searches() {
	local three="3 sdt_oracle:tick"

	equal "$(PATH=$BIN:$PATH count -e %oracle:tick oracle family)" "$three"
	equal "$(LD_LIBRARY_PATH=/nowhere:$BIN count -e %oracle:tick "$BIN/no-rpath" family)" \
		"$three"
	equal "$(count -e %oracle:tick env A=b "$ORACLE" family)" "$three"
	equal "$(count -e %oracle:tick@libgold-O2.so "$BIN/matrix/gold-shared-O2" family)" "$three"
	cp "$ORACLE" 'a b#c:d, (1).x'
	equal "$(count -e '%oracle:tick@./a b#c:d\, (1).x' sh -c './a\ b* family')" "$three"
}

python() {
	cat >app.py <<-'END'
	#!/usr/bin/python3 -IS
	import gc, sys
	gc.disable()
	sys.setprofile(lambda *event: None)  # Python 3.11 passes function__entry only then.
	def traced():
	    gc.collect(1)
	for _ in range(3):
	    traced()
	END
	chmod +x app.py
	record -e '%python:function__entry(function=arg2:string,line=arg3)' \
		--filter 'function == "traced"' -e %python:gc__start --filter 'arg1 == 1' ./app.py
	equal "$(samples | grep -A1 ^function__entry | xargs)" \
		"$(echo 'function__entry function=traced line=5 gc__start arg1=1'{,,})"
}

libstdcxx() {
	record -e %libstdcxx:throw "$BIN/throw"
	equal "$(wc -l <out)" 3
	equal "$(samples)" "$(<out)"
	record -e '%libstdcxx:throw(type=arg2:symbol)' "$BIN/throw"
	contains "$(samples)" '^throw type=(typeinfo for int|_ZTIi)'
}

# check_with FILE MARKER NAME COMMAND: not every distribution builds FILE with markers.
check_with() {
	if [[ $(perf list --raw-dump sdt "$1" 2>&1) == *"%$2"* ]]; then
		check "${@:3}"
	else
		skip "$3" "$1 has no marker $2"
	fi
}

for program in "$BIN"/matrix/*; do
	check_on "$program" "every argument matches the oracle: ${program##*/}" \
		matches_oracle "$program"
done
check "a stripped program without a build-id loses only its globals" stripped
check "a 32-bit program" compat
if perf check feature -q libpython; then
	check "threads and forks reach a handler with the marker's name" handler
else
	skip "a script's handler" "perf is built without libpython"
fi
check "names, types and strings from registers" named "$ORACLE"
check "names, types and strings from the stack" named "$BIN/matrix/bfd-pie-O0"
check "odd names, operands and semaphores" odd_notes
check "perf stat counts a marker's sites as one" counts
check_on "$BIN/matrix/lld-pie-O2" "perf stat -r raises the semaphore each time" repeats
check "filters, also on an argument that a site lacks" filters
check "globs in groups, and modifiers" groups
check "call chains, and terms after a path" callchains
check "a % among another event's terms starts no marker" percent_in_term
check "the kernel is mapped only if an event needs it" kernel_maps
check "perf trace" traces
check "programs are found in PATH, behind a wrapper and by @FILE" searches
check_with /usr/bin/python3 python:function__entry "Python's function__entry and gc__start" python
check_with "$(g++ -print-file-name=libstdc++.so.6)" libstdcxx:throw "libstdc++'s throw" libstdcxx
finish
