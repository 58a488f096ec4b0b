#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2034 source-path=SCRIPTDIR

sources=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=../lib/cases.sh
. "$sources/../lib/cases.sh"

export PERF_CONFIG=/dev/null PERF_BUILDID_DIR=$SCRATCH/buildid DEBUGINFOD_URLS=

# Each file's name says whether a sample is in it, only a callchain, or neither.
steps=(./faults load ./idle1.so often ./hit1.so load ./idle2.so touch ./hit2.so
	call ./caller1.so fork exec ./hit3 load ./idle3.so fork exec ./hit4
	fork call ./caller2.so touch ./hit5.so load ./idle4.so)
faults=(-e page-faults -c 1)

# build_programs: in the current directory. The modules need the kernel's build tree.
build_programs() {
	local cc=(cc -O0 -fno-omit-frame-pointer) name kernel

	"${cc[@]}" -c "$sources/faults.c"
	"${cc[@]}" -c -fPIC "$sources/library.c"
	for name in faults hit3 hit4; do
		cc -o $name faults.o -ldl "-Wl,--build-id=0x$(id_of $name)"
	done
	for name in idle{1..4} hit{1,2,5} caller{1,2}; do
		cc -shared -nostdlib -o "$name.so" library.o "-Wl,--build-id=0x$(id_of "$name")"
	done

	kernel=/lib/modules/$(uname -r)/build
	if [ ! -e hits_busy.ko ] && [ -d "$kernel" ]; then
		cp "$sources"/{Kbuild,hits_*.c} .
		make -s -C "$kernel" M="$PWD" modules || true
	fi
}

id_of() {
	sha1sum <<<"$1" | cut -c-40
}

# recording NAME ARGUMENT...: run perf record with a cache of its own. Leaves NAME.data,
# its messages and status in NAME.out, and the build IDs that it cached in NAME.cached.
recording() {
	local name=$1 cache=$SCRATCH/$1.cache status=0

	mkdir -p "$cache/.build-id"
	perf --buildid-dir "$cache" record -o "$name.data" "${@:2}" >"$name.out" 2>&1 || status=$?
	echo "status $status" >>"$name.out"
	find "$cache/.build-id" -type l -printf '%P\n' | tr -d / | sort >"$name.cached"
}
