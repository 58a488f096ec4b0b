#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf probe of SDT markers (exclusive)
# shellcheck disable=SC2016 source-path=SCRIPTDIR

# shellcheck source=sdt/lib.sh
. "$(dirname "$0")/sdt/lib.sh"
need_uprobes

# add FILE DEFINITION...: with a cache of this test's own. Messages go to added.
add() {
	local file=$1
	shift

	export HOME=$PWD
	trap ': >$UPROBES' EXIT
	perf probe -x "$BIN/$file" "${@/#/--add=}" 2>added || {
		cat added >&2
		return 1
	}
}

# odd MARKER SAMPLES
odd() {
	add odd "%sdt_odd:$1"
	record -e "sdt_odd:$1" "$BIN/odd"
	equal "$(samples)" "$2"
}

lld_offset() {
	add checksum %sdt_sum:start
	equal "$(count -e sdt_sum:start "$BIN/checksum")" "1 sdt_sum:start"
}

old_cache() {
	HOME=$PWD perf buildid-cache --add "$BIN/checksum"
	# Older versions of perf left an offset that is a page too large.
	offset=$(sed -n 's/^p:sdt_sum.*:0x/0x/p' .debug/.build-id/*/*/probes)
	sed -i "s/:$offset/:$(printf %#x $((offset + 4096)))/" .debug/.build-id/*/*/probes
	contains "$(cat .debug/.build-id/*/*/probes)" '^p:sdt_sum/start '
	lld_offset
	: >"$UPROBES"
	perf probe %sdt_sum:start
	equal "$(count -e sdt_sum:start "$BIN/checksum")" "1 sdt_sum:start"
}

not_a_nop() {
	refuses 'does not point at a nop' add odd %sdt_odd:misplaced
	refuses 'code is not in the file' add odd %sdt_odd:nowhere
}

dropped() {
	odd lost 'lost arg5=-2'
	contains "$(<added)" 'arg1 \(8@%gs:8\(%rax\)\) is left out: uprobes cannot read'
	contains "$(<added)" 'arg2 \(4@%fs:-4\) is left out'
	contains "$(<added)" 'arg3 .* no type of its size'
	contains "$(<added)" 'arg4 .* symbol is not in the file'
}

sites() {
	odd two__sites $'two__sites arg2=4660\ntwo__sites arg2=4660'
	contains "$(<added)" 'arg1 .* is left out'
}

underscores() {
	add oracle %sdt_oracle:many__sites
	contains "$(<"$UPROBES")" '^p:sdt_oracle/many__sites '
}

i386() {
	add i386 %sdt_i386:constants %sdt_i386:globals
	record -e 'sdt_i386:*' "$BIN/i386"
	equal "$(samples)" 'constants arg1=-5 arg2=4000000000 arg3=-3 arg4=255
globals arg1=-11 arg2=22 arg3=33'
}

arm64() {
	equal "$(HOME=$PWD perf probe -x "$BIN/arm64" -D %sdt_arm:operands | cut -d' ' -f3-)" \
		'arg1=+8(%x0):s32 arg2=%x30:u64 arg4=+12(%sp):s32 arg5=\30:s32 arg6=-4(%x29):s32'
	equal "$(HOME=$PWD perf probe -x "$BIN/arm64" -D %sdt_arm:stack | cut -d' ' -f3-)" \
		'arg1=%sp:u64'
}

s390() {
	equal "$(HOME=$PWD perf probe -x "$BIN/s390" -D %sdt_s390:operands | cut -d' ' -f3-)" \
		'arg1=%r2:u64 arg2=+164(%r15):s32 arg3=-8(%r11):u64'
}

powerpc() {
	equal "$(HOME=$PWD perf probe -x "$BIN/powerpc" -D %sdt_powerpc:operands |
		cut -d' ' -f3-)" \
		'arg1=%gpr9:u64 arg2=-48(%gpr31):s32 arg3=+16(%gpr1):u64 arg4=%gpr31:u64'
}

riscv() {
	equal "$(HOME=$PWD perf probe -x "$BIN/riscv" -D %sdt_riscv:operands | cut -d' ' -f3-)" \
		'arg1=%a0:u64 arg2=-20(%s0):s32 arg3=%s11:u64 arg4=+0(%sp):u64'
}

shadowed() {
	add matrix/lld-pie-O2 %sdt_oracle:guarded
	if kernel_fetches '$cut'; then
		lacks "$(<added)" Warning
	else
		contains "$(<added)" 'semaphore shares a page'
	fi
	: >"$UPROBES"
	add oracle %sdt_oracle:guarded
	lacks "$(<added)" Warning
}

text() {
	add odd '%sdt_odd:text*'
	equal "$(wc -l <"$UPROBES")" 1
	contains "$(<"$UPROBES")" '^p:sdt_odd/text_[a-z0-9_]* [^ ]*$'
	lacks "$(cat .debug/.build-id/*/*/probes)" '^p:evil'
	lacks "$(<added)" $'\033'
}

names() {
	add stripped '%oracle:text word=arg1:string $vars' '%oracle:guarded $vars'
	add odd %my.app:dash-and.dot
	record -e 'sdt_oracle:*' "$BIN/stripped"
	equal "$(samples)" $'text word="hello, world" arg2=1\nguarded arg1=1'
	equal "$(count -e sdt_my_app:dash_and_dot "$BIN/odd")" "1 sdt_my_app:dash_and_dot"
	refuses '^  %oracle:tick$' add oracle %oracle:tock
	refuses 'has no arg9' add oracle '%oracle:tick arg9'
}

check "perf probe: an lld program is probed on its nop" lld_offset
check "perf probe: an old cache's offset is not used" old_cache
check "perf probe: a note that misses its nop is refused" not_a_nop
check "perf probe: a constant argument" odd constant 'constant arg1=-5 arg2=-2'
check "perf probe: a global argument" odd global 'global arg1=-9'
check "perf probe: each argument left out is named" dropped
check "perf probe: sites that differ are all recorded" sites
check "perf probe: double underscores stay" underscores
check "perf probe: %ah is the high byte" odd high 'high arg1=18 arg2=52'
check "perf probe: %xmm0 does not cost the probe" odd vector 'vector arg2=-2'
check "perf probe: nor does a malformed register" odd stray 'stray arg2=-2'
check "perf probe: a double shows as bits" odd float 'float arg1=0x3ff8000000000000'
check "perf probe: 32-bit constants, and globals by way of the GOT" i386
check "perf probe: arm64 operands" arm64
check "perf probe: s390 operands" s390
check "perf probe: powerpc operands" powerpc
check "perf probe: riscv operands" riscv
check "perf probe: a semaphore outside .probes" odd plain 'plain'
check "perf probe: a semaphore that shares RELRO's page gets a warning" shadowed
check "perf probe: a note's text stays out of the definition" text
check "perf probe: source names, \$vars and strings, without a build-id" names
finish
