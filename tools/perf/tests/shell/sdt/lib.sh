#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2034 source-path=SCRIPTDIR
#
# For the SDT tests. $BIN holds the programs that build.sh makes. On a slow
# machine, build them beforehand, and name their directory in $SDT_PROGRAMS.

# shellcheck source=../lib/cases.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/cases.sh"

[ "$(uname -m)" = x86_64 ] || skip_all "the programs are written for x86-64"
perf check feature -q libelf || skip_all "perf is built without libelf"

BIN=${SDT_PROGRAMS:-$SCRATCH/programs}
ORACLE=$BIN/oracle
UPROBES=/sys/kernel/tracing/uprobe_events

if [ ! -e "$ORACLE" ]; then
	bash "$(dirname "${BASH_SOURCE[0]}")/build.sh" "$BIN" ||
		skip_all "the programs need gcc, g++, gold, lld, a 32-bit libc and sys/sdt.h"
fi

# The cases check that no probe is left, and remove all of them when they end.
need_uprobes() {
	perf check feature -q libtraceevent || skip_all "perf is built without libtraceevent"
	[ -w "$UPROBES" ] || skip_all "$UPROBES cannot be written"
	[ -z "$(<"$UPROBES")" ] || skip_all "$UPROBES is in use"
}

# record ARGUMENT...: to perf.data. Standard output goes to out, and errors to err.
record() {
	perf record -N --no-bpf-event -o perf.data "$@" >out 2>err || {
		cat err >&2
		return 1
	}
}

# "NAME FIELD=VALUE..." for each sample in perf.data, as $READER or our perf shows it.
samples() {
	"${READER:-perf}" script -i perf.data -F trace:event,trace |
		sed -E 's/^ *[^:]*:([^:]*): +\([0-9a-f]+\)/\1/'
}

# count ARGUMENT...: "COUNT EVENT" for each line of perf stat.
count() {
	perf stat -x, -o counts "$@" >out 2>err || {
		cat err >&2
		return 1
	}
	awk -F, 'NF > 2 { print $1, $3 }' counts
}

no_probes() {
	equal "$(<"$UPROBES")" ""
}

# eventually COMMAND...: give a process that we cannot wait for ample time.
eventually() {
	local deadline=$((SECONDS + 120))

	until "$@" 2>/dev/null; do
		((SECONDS < deadline)) || "$@" || return
		sleep 0.05
	done
}

open_channel() {
	mkfifo questions answers
	exec 7<>questions 8<>answers
	trap 'echo q >&7' EXIT
	printf '#!/bin/sh\necho >&7; read -r answer <&8; echo "$answer"\n' >ask
	chmod +x ask
}

# serve COMMAND...: start an oracle as $server. ./ask fires it, and prints its semaphore.
serve() {
	open_channel
	"$@" <&7 >&8 &
	server=$!
	equal "$(./ask)" 0
}

# check_on PROGRAM NAME COMMAND...: as check, unless perf says that the semaphore in a
# program from lld will not be raised.
check_on() {
	: "${SHADOW_WARNING=$(perf stat -e %oracle:guarded "$BIN/matrix/lld-pie-O2" 2>&1)}"
	if [[ $1 == */lld-* && $SHADOW_WARNING == *"from now on"* ]]; then
		skip "$2" "this kernel misses the semaphore"
	else
		check "${@:2}"
	fi
}

# kernel_fetches ARGUMENT: does uprobe_events accept that?
kernel_fetches() {
	echo "p:perf_test/feature $ORACLE:0 $1" 2>/dev/null >>"$UPROBES" &&
		echo -:perf_test/feature >>"$UPROBES"
}
