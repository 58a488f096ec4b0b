#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Finding the files and the processes of SDT markers (exclusive)
# shellcheck disable=SC2016 source-path=SCRIPTDIR

# shellcheck source=sdt/lib.sh
. "$(dirname "$0")/sdt/lib.sh"
need_uprobes

# library PATH...: put a copy of the oracle's library at each.
library() {
	local path

	for path; do
		install -D "$BIN/libbfd-O2.so" "$path"
	done
}

# ticks COUNT[@FILE] COMMAND...: perf counts that many, and has nothing to warn of.
ticks() {
	equal "$(count -e "%oracle:tick${1:1}" "${@:2}")" "${1:0:1} sdt_oracle:tick"
	lacks "$(<err)" Warning
}

# Wherever ld.so passes over a copy of the library, it is a decoy.
linked() {
	local program=$BIN/no-rpath name=libbfd-O2.so

	library decoy/$name caps/{.,glibc-hwcaps/x86-64-v2}/$name semicolon/$name \
		token/{lib,lib64,lib/x86_64-linux-gnu}/$name
	LD_LIBRARY_PATH=caps ticks 3 "$program" family
	LD_LIBRARY_PATH="/nowhere;semicolon:decoy" ticks 3 "$program" family
	LD_LIBRARY_PATH=$PWD/'token/$LIB:decoy' ticks 3 "$program" family
	LD_LIBRARY_PATH=decoy ticks 3 env LD_LIBRARY_PATH=caps "$program" family
	LD_LIBRARY_PATH=decoy ticks 3 sh -c "LD_LIBRARY_PATH=caps $program family"
}

# The DT_RPATH of a library comes before LD_LIBRARY_PATH, also for what its libraries need.
inherited() {
	library outer/deep/libbfd-O2.so decoy/libbfd-O2.so
	cp "$BIN/libinner.so" outer/deep
	cp "$BIN/libouter.so" outer
	PLUGIN=$PWD/outer/libouter.so LD_LIBRARY_PATH=decoy \
		ticks 1 env LD_PRELOAD="$PWD/outer/libouter.so" "$BIN/host" load
}

no_sections() {
	library libbfd-O2.so
	install -D "$BIN/matrix/bfd-shared-O2" bin/program
	# e_shoff, and e_shnum with e_shstrndx
	dd if=/dev/zero of=bin/program bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of=bin/program bs=1 seek=60 count=4 conv=notrunc status=none
	ticks 3 bin/program family
}

loaded_later() {
	install -D "$BIN/host" app/bin/host
	library far/libplugin.so
	ticks 1 app/bin/host load

	# As the JVM has it
	rm -r far
	library app/lib/server/libvm.so.1
	export PLUGIN=$PWD/app/lib/server/libvm.so.1
	ticks 1 app/bin/host load
	ticks 1@libvm.so app/bin/host load
	contains "$(perf list sdt app/bin/host | xargs)" '/libvm.so.1: %oracle:constants'
}

wrong_file() {
	install -D "$BIN/host" app/bin/host
	library app/lib/libdecoy.so other/libreal.so
	export PLUGIN=$PWD/other/libreal.so
	equal "$(count -e %oracle:tick app/bin/host load)" "0 sdt_oracle:tick"
	contains "$(<err)" 'probed in .*/libdecoy.so, which the command never mapped'
	contains "$(<err)" "was not probed. Add -e '%oracle:tick@$PLUGIN'"

	count -a -e %oracle:tick@app/lib/libdecoy.so true
	contains "$(<err)" 'which no process mapped'
	serve "$ORACLE" serve
	count -p "$server" -e %oracle:tick@app/lib/libdecoy.so ./ask
	contains "$(<err)" 'which the process has not mapped so far'
}

leader() {
	serve "$BIN/server" leader
	eventually grep -q '^State:.Z' "/proc/$server/status"
	equal "$(count -e %host:answer -p "$server" ./ask)" "1 sdt_host:answer"
}

pool() {
	serve "$BIN/server" pool
	count -e %host:answer -p "$server" ./ask
	contains "$(<err)" 'leaves out 2 existing child processes. --descendants'
	equal "$(count -e %host:answer -p "$server" --descendants ./ask)" "1 sdt_host:answer"
	record -e %host:answer -p "$server" --descendants ./ask
	equal "$(samples)" answer
	refuses 'needs -p' perf stat --descendants -e %host:answer "$BIN/server"
}

trace_forks() {
	serve "$BIN/server" forks
	perf trace -o trace -e %host:answer -p "$server" ./ask
	equal "$(grep -c sdt_host:answer trace)" 1
}

switches() {
	record -e '%oracle:many__sites,%oracle:text(arg2),%oracle:constants' "$ORACLE"
	equal "$(perf script -i perf.data -F event --switch-on %oracle:constants \
		--switch-off '%oracle:text(arg2)' | uniq -c | xargs)" "4 sdt_oracle:many__sites:"
	refuses 'No SDT marker matches %oracle:absent' \
		record -e %oracle:tick --switch-output-event %oracle:absent "$ORACLE"
}

switch_output() {
	serve "$ORACLE" serve
	record -e %oracle:tick --switch-output-event %oracle:guarded -p "$server" \
		timeout 120 sh -c 'until ls perf.data.2*; do ./ask; sleep 0.1; done'
	# One file for the marker, and one at the end
	(($(compgen -G 'perf.data.2*' | wc -l) >= 2))
}

# as_user CAPABILITY ARGUMENT...: perf stat
as_user() {
	setpriv --reuid 1 --regid 1 --clear-groups --inh-caps "+$1" --ambient-caps "+$1" \
		perf stat -x, "${@:2}" 2>&1
}

no_tracefs() {
	local output

	output=$(as_user sys_admin -e %oracle:many__sites,%oracle:guarded "$ORACLE")
	contains "$output" '^4,,sdt_oracle:many__sites,'
	contains "$output" '^1,,sdt_oracle:guarded,'
	contains "$output" 'not counted in new threads and children'
	contains "$(as_user sys_admin -a -e %oracle:tick "$ORACLE" family)" '^3,,sdt_oracle:tick,'
	contains "$(as_user sys_admin -e %oracle:tick "$ORACLE" family)" '^1,,sdt_oracle:tick,'
	contains "$(as_user perfmon -e %oracle:tick "$ORACLE" family || :)" '^1,,|CAP_SYS_ADMIN'
}

# hint EVENT [FORM]: perf suggests FORM for EVENT, or nothing.
hint() {
	equal "$(perf stat -e "$1" true 2>&1 | sed -n "s/.* -e '\(%[^']*\)'.*/\1/p")" "${2:-}"
}

hints() {
	hint oracle:tick %oracle:tick
	hint "usdt:$ORACLE:oracle:tick" "%oracle:tick@$ORACLE"
	hint "usdt:$ORACLE:tick" "%*:tick@$ORACLE"
	hint sched:sched_swatch
	hint no-such-event:u
}

behind_shell() {
	equal "$(count -e %oracle:guarded sh -c "$BIN/matrix/lld-$1-O2; true")" \
		"1 sdt_oracle:guarded"
	lacks "$(<err)" Warning
}

check "hwcaps, \$LIB, ';' and a wrapper's LD_LIBRARY_PATH" linked
check "an inherited DT_RPATH" inherited
check "a program without section headers" no_sections
check "a library that is loaded later" loaded_later
check "probing the wrong file gets a warning" wrong_file
check "-p: a process whose main thread has exited" leader
check "-p: existing children" pool
check "perf trace -p follows forks" trace_forks
check "--switch-on and --switch-off" switches
check "--switch-output-event" switch_output
check "counting without tracefs" no_tracefs
check "other tracers' ways to write a marker" hints
for kind in pie shared; do
	if kernel_fetches '$cut'; then
		check "lld's semaphore behind a shell: $kind" behind_shell "$kind"
	else
		skip "lld's semaphore behind a shell: $kind" "this kernel misses the semaphore"
	fi
done
finish
