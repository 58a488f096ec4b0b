#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record: injected kernel parameters

set -e

dir=$(mktemp -d /tmp/__perf_test.inject.XXXXX)
data=$dir/perf.data
trap 'rm -rf "$dir"' EXIT

fail() {
	echo "$1 [Failed]"
	exit 1
}

injected() {
	perf script -i "$1" --show-inject-events | sed -n 's/.*PERF_RECORD_INJECT: //p'
}

before=$(date +%s)
if ! perf record -o "$data" -e page-faults:u -c 1 --inject=hz --inject-start=realtime \
	true 2>"$dir/errors"
then
	cat "$dir/errors"
	grep -q 'has no PERF_EVENT_IOC_INJECT' "$dir/errors" || fail "Recording"
	echo "The kernel cannot inject [Skipped]"
	exit 2
fi
after=$(date +%s)

echo "Start and end"
hz=$(perf stat -x, -e kparam/hz/ true 2>&1 | cut -d, -f1)
[ "$(injected "$data" | sed 's/^realtime.*/realtime/' | xargs)" = \
  "hz = $hz Hz realtime hz = $hz Hz" ] || fail "Start and end"

echo "Time of day without -k"
tod=$(TZ=UTC perf script -i "$data" -F tod | tail -n 1 | date -u -f - +%s)
if [ "$tod" -lt "$before" ] || [ "$tod" -gt "$after" ]; then
	fail "Time of day"
fi

echo "perf inject"
perf inject -i "$data" -o "$dir/kept"
[ "$(injected "$dir/kept")" = "$(injected "$data")" ] || fail "Keeping"
perf inject -i "$data" -o "$dir/dropped" --drop-injected
[ "$(perf script -i "$dir/dropped" --show-inject-events)" = "$(perf script -i "$data")" ] ||
	fail "Dropping"

echo "Injected parameters [Success]"
