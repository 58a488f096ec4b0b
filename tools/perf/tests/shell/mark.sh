#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf mark: marks and phases

set -e

dir=$(mktemp -d /tmp/__perf_test.mark.XXXXX)
data=$dir/perf.data
trap 'rm -rf "$dir"' EXIT

fail() {
	echo "$1 [Failed]"
	exit 1
}

echo "Outside a recording"
perf mark -p $$ text 2>&1 | grep -q 'not a perf with --marks' || fail "Outside"
[ -z "$(perf mark -q -p $$ text 2>&1)" ] || fail "Quiet"

cat >"$dir/workload" <<'END'
perf mark warm up
uname
perf mark "$(printf 'a"\n\033\377')"
sleep 0
perf mark "$(printf %01024d 0)"
! perf mark "$(printf %01025d 0)"
END

if ! perf record -o "$data" -e page-faults:u -c 1 --marks sh -e "$dir/workload" 2>"$dir/errors"
then
	cat "$dir/errors"
	fail "Recording"
fi

echo "Text"
grep -q 'limit is 1024 bytes' "$dir/errors" || fail "Limit"
[ "$(perf script -i "$data" --show-inject-events | sed -n 's/.*INJECT: marker //p')" = \
  "$(printf '"%s"\n' 'warm up' 'a\"\n\x1b\xff' "$(printf %01024d 0)")" ] || fail "Text"

echo "Phases"
commands_in() {
	perf script -i "$data" -F comm --phase "$1" | grep -owE 'uname|sleep' | sort -u
}
[ "$(commands_in 'warm up')" = uname ] || fail "First phase"
[ "$(commands_in "$(printf 'a"\n\033\377')")" = sleep ] || fail "Second phase"
[ "$(perf report -i "$data" --stdio -q -t : -F phase,comm | grep uname | tr -d ' ')" = \
  "warmup:uname" ] || fail "Sorting"

if perf check -q feature libtraceevent &&
   perf list tracepoint 2>/dev/null | grep -q sched:sched_switch
then
	echo "Replay"
	perf record -q -o "$data" -e dummy --marks perf mark --event sched:sched_switch next_pid=42
	perf script -i "$data" | grep -q 'sched:sched_switch (injected): .* next_pid=42 ' ||
		fail "Replay"
else
	echo "Replay [Skipped: no tracepoints]"
fi

echo "Marks [Success]"
