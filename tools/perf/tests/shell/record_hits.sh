#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record finds the files that were hit, and the kernel (exclusive)
# shellcheck source-path=SCRIPTDIR
#
# perf record skips most samples when it looks for hits, and reads kallsyms in
# steps. Compare what it finds with what the workload is known to do, with readers
# that look at every sample of the same file, and with kallsyms itself.

# shellcheck source=record_hits/lib.sh
. "$(dirname "$0")/record_hits/lib.sh"

# with_kallsyms FILE NAME: a recording in which FILE stands for /proc/kallsyms.
with_kallsyms() {
	# shellcheck disable=SC2016
	unshare -m bash -c 'mount --bind "$0" /proc/kallsyms && exec "$@"' "$1" \
		perf record -N -o "$2.data" -e cpu-clock true >"$2.out" 2>&1 &&
		echo "status 0" >>"$2.out"
}

record_kernel() {
	grep -E ' (_text|_etext|_edata)$' /proc/kallsyms >bounds.txt

	# The first dispatcher is made during this recording, after perf has read up to _edata.
	if recording late -N --tail-synthesize -e cpu-clock ./faults xdp &&
		grep 'bpf_dispatcher_xdp.\[bpf\]' /proc/kallsyms >dispatcher.txt; then
		./faults xdp exec perf record -N -o early.data -e cpu-clock true >early.out 2>&1 &&
			echo "status 0" >>early.out
	fi

	printf 'ffffffff8%s\n' '1000000 T _text' '1001000 t _etext_not' '1002000 T _etext' \
		'1003000 T _sinittext' $'2000000 d _edata\t[module]' \
		$'3000000 t bpf_trampoline_42\t[bpf]' >text-only.txt
	with_kallsyms text-only.txt no-data || true
	printf 'ffffffff8%s\n' '1000000 T _text' '1001000 T _entry_trampoline' '1002000 T _etext' \
		'1004000 D _edata' '4000000 t __entry_SYSCALL_64_trampoline' >old-x86.txt
	[ "$(uname -m)" != x86_64 ] || with_kallsyms old-x86.txt entry || true

	if insmod hits_busy.ko && insmod hits_idle.ko; then
		recording modules -N --no-buildid-mmap -g -e kmem:kmalloc sh -c '
			ls -R /proc/self/ >/dev/null 2>&1
			echo 1 >/sys/module/hits_busy/parameters/allocate
			ls /proc >/dev/null'
	fi
	rmmod hits_busy hits_idle || true
}

record_all() {
	local user=(--all-user "${faults[@]}")

	cd "$DATA" || return
	[ -e faults ] || build_programs
	recording plain "${user[@]}" "${steps[@]}"
	recording chains "${user[@]}" -g "${steps[@]}"
	recording table "${user[@]}" -g --no-buildid-mmap "${steps[@]}"
	recording small "${user[@]}" -g -m 8 "${steps[@]}"
	recording threads "${user[@]}" -g --threads "${steps[@]}"
	recording untimed "${user[@]}" --per-thread ./faults load ./idle1.so touch ./hit1.so
	recording all "${user[@]}" -N --buildid-all --no-buildid-mmap --timestamp-boundary \
		"${steps[@]}"
	if perf check feature -q zstd; then
		recording compressed "${user[@]}" -g -z -m 8 "${steps[@]}"
	fi

	[ "$(id -u)" = 0 ] || return 0
	recording wide -a -e page-faults/period=1,call-graph=fp/ -e sched:sched_switch "${steps[@]}"
	record_kernel
}

# on RECORDING TOOL ARGUMENT...
on() {
	contains "$(cat "$DATA/$1.out")" '^status 0$'
	perf "$2" -f -i "$DATA/$1.data" "${@:3}"
}

# ours: the names of the workload's files among the build IDs of the input.
ours() {
	local ids name

	ids=$(cat)
	for name in caller{1,2} faults hit{1..5} idle{1..4}; do
		[[ $ids != *"$(id_of "$name")"* ]] || echo "$name"
	done | xargs
}

same_times() {
	local times

	times=$(on "$1" script -G -F time | tr -d ' :' | sort -n | sed -n '1p;$p')
	equal "$(on "$1" report --header-only | sed -n 's/^# time of .* sample : //p')" "$times"
}

# agrees RECORDING: with the other readers. That holds even if a small buffer lost records.
agrees() {
	local count hit

	contains "$(ours <"$DATA/$1.cached")" faults
	hit=$(on "$1" buildid-list -H | grep -oE '^\w+' | sort -u)
	# Other processes may run files that are gone, and so cannot be cached.
	[ "$1" = wide ] || equal "$(cat "$DATA/$1.cached")" "$hit"

	count=$(on "$1" script -G -F tid | wc -l)
	contains "$(cat "$DATA/$1.out")" "\\($count samples\\)"
	[ "$1" = untimed ] || same_times "$1"
}

# finds RECORDING NAMES
finds() {
	equal "$(ours <"$DATA/$1.cached")" "$2"
	agrees "$1"
}

address_is_reused() {
	equal "$(grep '^0x' "$DATA/plain.out" | head -n 5 | uniq | wc -l)" 1
}

table() {
	equal "$(on table buildid-list | ours)" "$1"
	finds table "$1"
}

all_files() {
	equal "$(on all buildid-list | ours)" "$1 idle1 idle2 idle3 idle4"
	same_times all
}

modules() {
	local table

	table=$(on modules buildid-list)
	contains "$table" hits_busy
	contains "$table" 'kernel.kallsyms|vmlinux'
	lacks "$table" hits_idle
}

# side_band RECORDING
side_band() {
	on "$1" report -D | grep -E 'PERF_RECORD_(MMAP|KSYMBOL|BPF_EVENT)'
}

# address FILE SYMBOL
address() {
	awk -v name="$2" '$3 == name && $4 != "[module]" { print "0x" $1; exit }' "$DATA/$1.txt"
}

# kernel_map RECORDING KALLSYMS
kernel_map() {
	local start end

	start=$(address "$2" _text)
	end=$(address "$2" _edata)
	end=${end:-$(address "$2" _etext)}
	contains "$(side_band "$1")" \
		"$start\\($(printf %#x $((end - start)))\\).*kernel.kallsyms\\]_text"
}

# What perf synthesizes has the time 0, unlike the kernel's own record.
dispatcher() {
	local address

	address=$(address dispatcher bpf_dispatcher_xdp)
	contains "$(side_band "$1")" "^0 .*KSYMBOL addr ${address#0x} .* name bpf_dispatcher_xdp"
}

loaded_program() {
	dispatcher early
	contains "$(side_band early)" 'KSYMBOL .* name bpf_prog_.*_record_hits'
	contains "$(on early report --header-only)" '^# bpf_prog_info .*_record_hits '
}

no_data_symbols() {
	kernel_map no-data text-only
	contains "$(side_band no-data)" 'KSYMBOL addr ffffffff83000000 .* name bpf_trampoline_42'
}

entry_trampoline() {
	kernel_map entry old-x86
	contains "$(side_band entry)" '0xffffffff84000000.*__entry_SYSCALL_64_trampoline'
}

# given FILE WHY NAME COMMAND...: a case that needs the record stage to have left FILE.
given() {
	if [ -s "$DATA/$1" ]; then
		check "${@:3}"
	else
		skip "$3" "$2"
	fi
}

if stage record; then
	[ -e "$DATA/faults" ] || command -v cc >/dev/null || skip_all "there is no compiler"
	perf record -N -o "$SCRATCH/try.data" --all-user "${faults[@]}" true >/dev/null 2>&1 ||
		skip_all "page faults cannot be recorded"
	check "the recordings are made" record_all
fi

if stage read; then
	samples="faults hit1 hit2 hit3 hit4 hit5"
	chains="caller1 caller2 $samples"
	root="it needs root"
	bpf="it needs root, and a kernel with BPF dispatchers"

	check "the workload maps its libraries at one address" address_is_reused
	check "files that samples are in, through remapping, fork and exec" finds plain "$samples"
	check "files that only callchains are in" finds chains "$chains"
	check "the table of build IDs" table "$chains"
	check "many rounds" agrees small
	check "--threads" finds threads "$chains"
	check "samples without a time" finds untimed "faults hit1"
	check "--buildid-all" all_files "$chains"
	given compressed.out "perf has no zstd" "-z" agrees compressed
	given wide.out "$root" "system-wide, with two layouts" finds wide "$chains"
	given wide.out "$root" "the kernel's start and end" kernel_map wide bounds
	given modules.out "it needs root, and the kernel's build tree" "modules" modules
	given dispatcher.txt "$bpf" "a BPF program and its dispatcher" loaded_program
	given dispatcher.txt "$bpf" "a dispatcher made after perf has started" dispatcher late
	given no-data.out "$root" "a kernel that lists no data symbols" no_data_symbols
	given entry.out "$root, on x86-64" "a kernel with entry trampolines" entry_trampoline
fi

finish
