# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For the clients, in the guest. Their one argument is the kernel's flavour.

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../lib.sh"

# "$WORKLOAD" "$N" does N of each thing, with the arguments 1 to N: see workload.c.
N=25
SUM=$((N * (N + 1) / 2))
SQUARES=$((N * (N + 1) * (2 * N + 1) / 6))

# From memory, or it would also sleep while its pages are read.
WORKLOAD=/dev/shm/workload
cp "$BUILD/check/clients/workload" "$WORKLOAD"

# values REGEX FILE: for each line that matches, the number in REGEX's one group.
values() {
	local value

	sed -nE "s/.*$1.*/\1/p" "$2" | while read -r value; do
		echo $((value))
	done
}

# one_to_n REGEX FILE: those numbers are 1 to N, each once and in order.
one_to_n() {
	equal "$(values "$@" | xargs)" "$(seq "$N" | xargs)"
}

# n_lines REGEX FILE
n_lines() {
	equal "$(grep -acE -- "$1" "$2" || true) of /$1/" "$N of /$1/"
}

# bpftrace_prints PROGRAM LINE...: these are all of its maps after the workload.
bpftrace_prints() {
	bpftrace -q -o maps -e "$1" -c "$WORKLOAD $N"
	equal "$(grep . maps | sort | paste -sd ' ')" "$(printf '%s\n' "${@:2}" | sort | paste -sd ' ')"
}
