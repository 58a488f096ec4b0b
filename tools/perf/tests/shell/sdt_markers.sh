#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SDT markers in one command

set -e

uprobe_events=
for dir in /sys/kernel/tracing /sys/kernel/debug/tracing; do
	[ -w "$dir/uprobe_events" ] && uprobe_events=$dir/uprobe_events && break
done
if [ -z "$uprobe_events" ]; then
	echo "Skip: uprobe_events cannot be written"
	exit 2
fi

if ! perf check feature -q libelf || ! perf check feature -q libtraceevent; then
	echo "Skip: perf is built without libelf or libtraceevent"
	exit 2
fi

temp_dir=$(mktemp -d /tmp/perf-sdt-markers.XXXXXX)
trap 'rm -rf "$temp_dir"' EXIT
trap 'exit 1' TERM INT
cd "$temp_dir"

cat > prog.c <<'EOF'
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

volatile unsigned short perftest_two__sites_semaphore __attribute__((section(".probes")));
volatile unsigned short perftest_text_semaphore __attribute__((section(".probes")));

int main(int argc, char **argv)
{
	const char *text = argv[1];

	for (int i = -argc; i < 0; i++) {
		if (perftest_two__sites_semaphore)
			STAP_PROBE1(perftest, two__sites, i);
	}
	STAP_PROBE2(perftest, two__sites, argc, argc);
	STAP_PROBE1(perftest, text, text);
	return 0;
}
EOF
if ! cc -O2 prog.c -o prog 2> /dev/null; then
	echo "Skip: no compiler, or no sys/sdt.h"
	exit 2
fi

err=0

# expect NAME ACTUAL EXPECTED
expect() {
	if [ "$2" = "$3" ]; then
		echo "$1 [Success]"
	else
		echo "$1 [Failed: got '$2', expected '$3']"
		err=1
	fi
}

# The fields of each sample, on one line
fields() {
	perf record -q -N -o perf.data "$@" ./prog hello
	perf script -i perf.data -F trace | sed 's/^[^)]*) *//' | paste -sd,
}

expect "List" "$(perf list --raw-dump sdt ./prog | xargs)" "%perftest:text %perftest:two__sites"
expect "Sites, signs and the semaphore" "$(fields -e %perftest:two__sites)" \
	"arg1=-2,arg1=-1,arg1=2 arg2=2"
expect "Filter" "$(fields -e %perftest:two__sites --filter 'arg1 == -1 || arg2 == 2')" \
	"arg1=-1,arg1=2 arg2=2"
expect "Named string" "$(fields -e '%perftest:text(word=arg1:string)@./prog')" 'word="hello"'
expect "Count of a glob" \
	"$(perf stat -x, -e '%perftest:*' ./prog hello 2>&1 | cut -d, -f1,3 | sort | xargs)" \
	"1,sdt_perftest:text 3,sdt_perftest:two__sites"
expect "Near match" "$(perf stat -e %perftest:test ./prog 2>&1 | grep -c '^  %perftest:text$')" 1

perf stat -o /dev/null -e %perftest:text@./prog cp "$uprobe_events" during
group=$(sed -n 's|^p:\(perf_sdt_[0-9a-f]*\)/text_.*|\1|p' during | tail -n 1)
expect "Probe is defined" "${group%_*}" perf_sdt
expect "Probe is removed" "$(grep -c "^p:$group/" "$uprobe_events")" 0

exit $err
