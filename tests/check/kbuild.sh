# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Small kernels, from configs/check/, in build/check/NAME. Sourced after lib.sh.

# shellcheck source=scripts/kconfig.sh
. "$ROOT/scripts/kconfig.sh"

# Debian keeps the unversioned names of a newer LLVM here.
PATH=/usr/lib/llvm-19/bin:$PATH

# small_kernel NAME ARCH FRAGMENT...: choose the kernel for the functions below.
# arm64 is built with clang, which needs no cross toolchain.
small_kernel() {
	local name

	OUT=$CHECK/$1 FRAGMENTS=()
	KBUILD=(ARCH="$2" CC="kbuild-ccache gcc")
	[ "$2" != arm64 ] || KBUILD=(ARCH=arm64 LLVM=1 CC="kbuild-ccache clang")
	for name in small "${@:3}"; do
		FRAGMENTS+=("$ROOT/configs/check/$name.config")
	done
}

small_make() {
	make --no-print-directory -C "${SOURCE:-$TREE}" O="$OUT" -j"$JOBS" \
		HOSTCC="ccache gcc" LOCALVERSION= "${KBUILD[@]}" "$@"
}

# small_key [COMMIT]
# shellcheck disable=SC2120
small_key() {
	echo "$(source_digest kernel "$@")$(wanted "${FRAGMENTS[@]}" | digest)"
}

# small_build TARGET...: the compiler's warnings are errors, by CONFIG_WERROR.
# Those of objtool, modpost and the linker are looked for.
small_build() {
	local log=$BUILD/log/check-${OUT##*/}.log

	lock "$OUT/.lock"
	begin_build "$OUT"
	configure small_make "$OUT" "${FRAGMENTS[@]}"
	logged "$log" small_make "$@"
	lacks "$(cat "$log")" 'warning:|WARNING:'
	end_build "$OUT"
}
