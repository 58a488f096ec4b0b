#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# build.sh DIR: compile the programs that the SDT tests trace.

set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/matrix" "$1/objects"
cd "$1"

# objects NAME FLAG...
objects() {
	local name=$1 unit
	shift

	for unit in main markers guarded; do
		gcc -Wall -Werror -fno-omit-frame-pointer "$@" -c "$source/$unit.c" \
			-o "objects/$name-$unit.o"
	done
}

for level in O0 O2; do
	objects "pie-$level" "-$level" -fPIE
	objects "fixed-$level" "-$level" -fno-pie
	objects "shared-$level" "-$level" -fPIC
	for linker in bfd gold lld; do
		link=(gcc -pthread "-fuse-ld=$linker")
		"${link[@]}" -pie objects/"pie-$level"-*.o -o "matrix/$linker-pie-$level"
		"${link[@]}" -no-pie objects/"fixed-$level"-*.o -o "matrix/$linker-fixed-$level"
		"${link[@]}" -shared objects/"shared-$level"-{markers,guarded}.o \
			-o "lib$linker-$level.so"
		"${link[@]}" "objects/pie-$level-main.o" -L. "-l$linker-$level" \
			-Wl,-rpath,"\$ORIGIN/.." -o "matrix/$linker-shared-$level"
	done
done

cp matrix/bfd-pie-O2 oracle
gcc -pthread -s -Wl,--build-id=none objects/pie-O2-*.o -o stripped
gcc -pthread objects/pie-O2-main.o -L. -lbfd-O2 -o no-rpath
gcc -O2 -Wall -Werror -pthread "$source/host.c" -ldl -o host
gcc -O2 -Wall -Werror -pthread -DSERVER "$source/host.c" -ldl -o server

# The outer library's DT_RPATH is also for what the inner one needs.
gcc -shared -xc /dev/null -Wl,--no-as-needed -L. -lbfd-O2 -o libinner.so
gcc -shared -xc /dev/null -Wl,--no-as-needed -L. -linner -o libouter.so \
	-Wl,--disable-new-dtags,-rpath,"\$ORIGIN/deep"

gcc -m32 -O2 -pthread -idirafter "/usr/include/$(gcc -print-multiarch)" \
	"$source"/{main,markers,guarded}.c -o oracle32

# Not PIE: only there do the addresses differ from the file offsets under every linker.
gcc -no-pie "$source/odd.S" -o odd
gcc -O2 -Wall -Werror -fPIE -pie "$source/data.c" -o data
gcc -rdynamic -s "$source/exported.S" -o exported
gcc -m32 -pie "$source/i386.S" -o i386
gcc -fuse-ld=lld -Wl,--build-id=sha1 "$source/checksum.S" -o checksum
gcc -DSIZE=4096 "$source/damaged.S" -o too-long
gcc -DSIZE=36 "$source/damaged.S" -o unterminated
gcc "$source/arm64.S" -o arm64
printf '\267' | dd of=arm64 bs=1 seek=18 conv=notrunc status=none
gcc "$source/s390.S" -o s390
printf '\026' | dd of=s390 bs=1 seek=18 conv=notrunc status=none
gcc "$source/powerpc.S" -o powerpc
printf '\025' | dd of=powerpc bs=1 seek=18 conv=notrunc status=none
gcc "$source/riscv.S" -o riscv
printf '\363' | dd of=riscv bs=1 seek=18 conv=notrunc status=none
g++ -O2 -fPIE -pie "$source/throw.cc" -o throw
rm -r objects
