#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Injected records in crafted files
# shellcheck source-path=SCRIPTDIR

here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=inject/lib.sh
. "$here/inject/lib.sh"

command -v python3 >/dev/null || skip_all "needs python3"

craft() {
	python3 "$here/inject/craft.py" "$@" >crafted
}

both_byte_orders() {
	local order

	for order in little big; do
		craft $order
		equal "$(script ./crafted --show-inject-events -F pid,tid,time | awk '$1 = $1')" \
			'7/8 1.000000:
7/8 2.000000: PERF_RECORD_INJECT: hz = 250 Hz
7/8 3.000000: PERF_RECORD_INJECT: marker "eleven long", tag 258
7/8 5.000000:
7/8 6.000000:'
	done
}

sizes_that_lie() {
	local order flaw error='PERF_RECORD_INJECT: data size [0-9]+ does not match'

	for order in little big; do
		for flaw in too-long too-short huge over-limit narrow-parameter; do
			craft $order $flaw
			refuses "$error" script ./crafted
		done
	done
	refuses "$error" perf report -i crafted --stdio
	refuses "$error" perf inject -i crafted -o copy
	refuses "$error" perf data convert -i crafted --to-json json
}

from_a_later_kernel() {
	craft little new-type
	equal "$(script ./crafted -F tid 2>errors | wc -l)" 3
	equal "$(grep -c 'Found 2 unknown events' errors)" 1
	equal "$(perf report -i crafted --stdio -q -F sample 2>/dev/null | xargs)" 3

	craft little new-kind
	equal "$(injected ./crafted | tail -n 2)" 'kind 9, id 1, 3 bytes
parameter 9999 = 5'
}

check 'both byte orders read alike' both_byte_orders
check 'sizes that lie are an error' sizes_that_lie
check 'records from a later kernel are skipped' from_a_later_kernel
finish
