#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck source-path=SCRIPTDIR

# shellcheck source=../lib/cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/cases.sh"

export PERF_CONFIG=/dev/null PERF_BUILDID_DIR=$SCRATCH/buildid TZ=UTC

# record NAME ARGUMENT...
record() {
	perf record -B --no-bpf-event -o "$DATA/$1" "${@:2}"
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# refused_early REGEX OPTION...: nothing is run and nothing is overwritten.
refused_early() {
	echo old >kept
	refuses "$1" perf record -o kept "${@:2}" -- touch ran
	equal "$(ls) $(cat kept)" 'kept old'
}

# script FILE OPTION...: FILE is a name that record() was given, or a path.
script() {
	local file=$1

	[[ $file == */* ]] || file=$DATA/$file
	perf script -f -i "$file" "${@:2}"
}

injected() {
	script "$@" --show-inject-events | sed -n 's/.*PERF_RECORD_INJECT: //p'
}

tally() {
	sort | uniq -c | xargs
}

# faults FILE PHASE: the phases that the workload meant its faults to be in.
faults() {
	script "$1" --phase "$2" -F addr | sed -n 's/^ *\([abc]\)00000000$/\1/p'
}

# Some cases run as nobody.
build_workload() {
	local here

	here=$(dirname "${BASH_SOURCE[0]}")
	[ -x "$DATA/workload" ] ||
		cc -O2 -pthread -D_GNU_SOURCE -I"$here/../../../../include/uapi" \
			-I"$here/../../../include" -o "$DATA/workload" "$here/workload.c" ||
		skip_all "needs a compiler"
	chmod 755 "$SCRATCH"
	chmod 777 "$DATA"
	PATH=$DATA:$PATH
}
