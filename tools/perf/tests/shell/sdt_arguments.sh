#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the arguments of SDT markers point to (exclusive)
# shellcheck disable=SC2016 source-path=SCRIPTDIR

# shellcheck source=sdt/lib.sh
. "$(dirname "$0")/sdt/lib.sh"
need_uprobes

# shown MARKER: its fields, with a run of x as its length.
shown() {
	samples | sed -n "s/^$1 //p" |
		awk '{ while (match($0, /xxxx+/)) sub(/xxxx+/, "<" RLENGTH ">"); print }'
}

slices() {
	record -e '%data:slice(s=arg1:string[arg2],t=arg1:string[3],u=arg1:string[arg2]/9)' \
		"$BIN/data"
	equal "$(shown slice)" 's="alpha" t="alp" u="alpha"
s="alpha" t="alp" u="alpha"
s="alphabet so" t="alp" u="alphabet "...
s="the edge!" t="the" u="the edge!"
s="" t="non" u=""
s=NULL t=NULL u=NULL
s="<500>"... t="xxx" u="<9>"...'

	# Texts that differ only after their end are the same.
	contains "$(perf report -i perf.data --stdio -n -s slice.s)" ' 2 +"?alpha"? *$'
	contains "$(perf report -i perf.data --stdio -n -s trace)" ' 2 +\(.*\) s="alpha" '
	perf check feature -q libpython || return 0
	printf 'def sdt_data__slice(*fields):\n    print(fields[-3:])\n' >handler.py
	equal "$(perf script -i perf.data -s handler.py | head -n 1)" "('alpha', 'alp', 'alpha')"
}

strings() {
	record -e '%data:strings(a=arg1:string,b=arg2:string)' "$BIN/data"
	equal "$(shown strings | head -n 2)" 'a="" b=NULL
a="two\nlines" b="\x1b[m \"\\"'

	if kernel_fetches '$cut'; then
		equal "$(shown strings | tail -n 3 | sed 's/<40..>/<4000>/')" \
			'a="<4000>"... b="after"
a="<4000>"... b=""
a="<500>" b="<501>"'
		lacks "$(<err)" 'this kernel'
	else
		equal "$(shown strings | tail -n 3)" 'a="<500>"... b="after"
a="<500>"... b=""
a="<500>" b="<500>"...'
		contains "$(<err)" 'records the first 500 bytes'
	fi
}

limits() {
	record -e '%data:strings(b=arg2:string/2900)' "$BIN/data"
	equal "$(shown strings | tail -n 1)" 'b="<501>"'
	refuses 'at most 3072 bytes' \
		record -e '%data:strings(arg1:string/2000,arg2:string/2000)' "$BIN/data"

	record -e '%oracle:text(arg1:ustring)' "$ORACLE"
	equal "$(shown text)" 'arg1="hello, world"'
	kernel_fetches '$cut' || contains "$(<err)" 'this kernel may lose them'
}

fields() {
	local list='status=+8(arg1):s32,path=+16(arg1):string,up=+8(+24(arg1)):s32'

	list+=',method=+32(arg1):char[4],hash=+36(arg1):x8[4],part=+16(arg1):string[+40(arg1)]'
	record -e "%data:request($list)@$BIN/data" "$BIN/data"
	equal "$(shown request)" \
		'status=404 path="/index" up=-200 method="GET" hash={0xde,0xad,0xbe,0xef} part="/in"
status=-200 path="/" up=NULL method="POST" hash={0x1,0x2,0x3,0x4} part="/"
status=NULL path=NULL up=NULL method=NULL hash=NULL part=NULL'
}

lasting() {
	trap ': >$UPROBES' EXIT
	export HOME=$PWD
	perf probe -x "$BIN/data" '%data:request path=+16(arg1):string hash=+36(arg1):x8[4]'
	record -e sdt_data:request "$BIN/data"
	equal "$(shown request | head -n 1)" 'path="/index" hash={0xde,0xad,0xbe,0xef}'
	refuses 'give it to perf record' perf probe -x "$BIN/data" '%data:slice arg1:string[arg2]'

	# perf trace has another way to print a probe that is not a marker.
	perf probe -x "$BIN/data" -D '%data:request n=+8(arg1):s32 s=+16(arg1):string' |
		sed 's/^p:sdt_data/p:plain/' >>"$UPROBES"
	perf trace -o trace -e plain:request "$BIN/data"
	contains "$(<trace)" 'n: -200, s: "/"'
}

symbols() {
	local event='%data:pointers(data=arg1:symbol,code=arg2:symbol,arg1,n=arg1:u64,arg3)'

	record -e "$event" "$BIN/data"
	contains "$(shown pointers)" \
		'^data=inner\+0x8 code=main arg1=0x[0-9a-f]+ n=[0-9]+ arg3=4096$'
	perf trace -o trace -e "$event,%data:slice(s=arg1:string[arg2])" "$BIN/data"
	contains "$(<trace)" 'pointers\(data: inner\+0x8, code: main, arg1: 0x'
	contains "$(<trace)" 'slice\(s: "the edge!"\)$'
}

filters() {
	local slice='%data:slice(s=arg1:string[arg2],t=arg1:string[3])'

	equal "$(count -e "$slice" --filter 's == "alpha"' \
		-e "$slice" --filter 's ~ "alphabet s*" || s == "the edge!"' \
		-e "$slice" --filter 's != "alpha" && t == "alp"' \
		-e '%data:strings(b=arg2:string)' --filter 'b == "after" || b == "aft"' \
		-e '%data:request(h=+36(arg1):x8[4])' --filter 'h[1] == 0xad' \
		-e '%data:request(p=+16(arg1):string)' --filter 'p ~ "*nde*"' \
		"$BIN/data" | cut -d' ' -f1 | xargs)" "2 2 1 1 1 1"
}

indexed() {
	record -e %data:indexed "$BIN/data"
	if ! kernel_fetches '%sp*1'; then
		contains "$(<err)" 'left out: uprobes cannot read an indexed address'
		return
	fi
	equal "$(shown indexed | xargs)" "arg1=11 arg1=22 arg1=33 arg1=44"
	record -e %i386:indexed "$BIN/i386"
	equal "$(shown indexed)" "arg1=22"
}

exported() {
	record -e '%exported:*' "$BIN/exported"
	equal "$(samples)" $'certain arg1=2 arg2=3\nlikely arg1=3\ndoubtful'
	lacks "$(<err)" 'certain: arg[12]'
	contains "$(<err)" 'likely: arg1 .* is read from the exported variable'
	contains "$(<err)" 'doubtful: arg1 .* is left out'
}

# The kernel replaces the trap at the first hit. The site is at a multiple of 16.
ten_bytes() {
	local last=0

	! "$BIN/data" has-uprobe-syscall || last=1
	record -e %nop:ten "$BIN/exported"
	equal "$(shown ten | xargs)" "arg1=3 arg2=2 arg1=2 arg2=2 arg1=1 arg2=2"
	equal "$(perf script -i perf.data -F trace:trace | grep -c "$last) ")" 3
}

check "text with a length, also at the end of its mapping" slices
check "null, empty, long and multi-line strings" strings
check "limits of strings" limits
check "fields, nested and behind null pointers" fields
check "fields in perf probe's events" lasting
check "symbols and pointers, also in perf trace" symbols
check "filters on text and arrays" filters
check "indexed operands, or a warning" indexed
check "the globals of a stripped program, where that is safe" exported
check "the ten-byte nop" ten_bytes
finish
