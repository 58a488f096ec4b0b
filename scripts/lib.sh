# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and helpers that every script shares. Sourced, not run.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
BUILD=$ROOT/build
TREE=$BUILD/linux
SELFTESTS=$TREE/tools/testing/selftests/perf_events
# For a program that uses the selftests' lib/
SELFTEST_FLAGS=(-D_GNU_SOURCE -isystem "$BUILD/headers/usr/include" -I"$SELFTESTS" -I"$SELFTESTS/..")
CACHE=${PERF_TP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-tp}
JOBS=${JOBS:-$(nproc)}

# shellcheck source=configs/base.version
. "$ROOT/configs/base.version"

# The Makefile's variables and job server must not reach kbuild or perf's build.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES

# ccache sees paths relative to the output directory. Every flavour has its
# source at ../linux, so flavours and clones share their unchanged objects.
export CCACHE_DIR=${CCACHE_DIR:-$CACHE/ccache} CCACHE_BASEDIR=/ CCACHE_NOHASHDIR=1
export CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime,locale
# By name, because kbuild would take another clone's path for another compiler.
PATH=$ROOT/scripts/bin:$PATH

say() {
	printf '==> %s\n' "$*" >&2
}

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

# lock FILE: hold FILE until this script exits. Its time stays, for begin_build.
lock() {
	local fd

	mkdir -p "$(dirname "$1")"
	exec {fd}>>"$1"
	flock -n "$fd" && return
	say "Waiting for another command that holds $1"
	flock "$fd"
}

# logged LOG COMMAND...: run COMMAND with its output in LOG, showing a line of
# progress now and then, and the end of LOG if it fails.
logged() {
	local log=$1 every=30 status=0
	shift

	[ -t 2 ] && every=5
	mkdir -p "$(dirname "$log")"
	"$@" 2>&1 | tee "$log" | {
		local line steps=0 shown=$SECONDS

		while IFS= read -r line; do
			steps=$((steps + 1))
			((SECONDS - shown >= every)) || continue
			shown=$SECONDS
			printf '    %3d:%02d %5d steps  %.56s\n' \
				$((SECONDS / 60)) $((SECONDS % 60)) "$steps" "$line" >&2
		done
	} || status=$?
	((status == 0)) && return
	tail -n 40 "$log" >&2
	die "$1 failed with status $status; the whole log is $log"
}

# check_path PATH ADVICE: kbuild and perf's build do not quote their paths.
check_path() {
	local special=$'[[:space:]:,;#$%&|<>()"`\'\\]' found

	[[ $1 =~ $special ]] || return 0
	found="'${BASH_REMATCH[0]}'"
	[[ ${BASH_REMATCH[0]} != [[:space:]] ]] || found='a space'
	die "the path '$1' has $found in it, which the kernel's makefiles cannot take: $2"
}

# begin_build DIR ... end_build DIR: a build that was killed or ran out of disk
# may leave a cut-off file that make would trust. Remove what it wrote last.
# Write nothing in DIR before this.
begin_build() {
	local last

	check_path "$ROOT" "move this clone"
	check_path "$(realpath -m "$1")" "set PERF_TP_CACHE to another directory"
	mkdir -p "$1"
	if [ -e "$1/.building" ]; then
		last=$(find "$1/" -type f -printf '%T@\n' | sort -n | tail -n 1)
		find "$1/" -type f -newer "$1/.building" \
			\( -empty -o -newermt "@$((${last%.*} - 10))" \) -delete
	fi
	touch "$1/.building"
}

end_build() {
	rm -f "$1/.building"
}

check_flavour() {
	case $1 in
	patched | stock | debug | distro | distro-stock) ;;
	*) die "unknown FLAVOUR '$1': use patched, stock, debug, distro or distro-stock" ;;
	esac
}

# is_stock FLAVOUR: is it built without the series?
is_stock() {
	[[ $1 == *stock ]]
}

has_apt() {
	command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# The directory in the cache that holds the pristine tree, linux/, and what is
# built from it alone: stock/, distro-stock/ and perf/.
base_dir() {
	[ -d "$BUILD/base/linux" ] || die "there is no base kernel yet: run make tree"
	readlink -f "$BUILD/base"
}

# kbuild FLAVOUR ARGUMENT...
kbuild() {
	local flavour=$1 source=$TREE
	shift

	is_stock "$flavour" && source=$(base_dir)/linux
	make --no-print-directory -C "$source" O="$(readlink -f "$BUILD/$flavour")" \
		CC="kbuild-ccache gcc" HOSTCC="ccache gcc" LOCALVERSION="-$flavour" "$@"
}
