# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For the sections. Sourced, not run.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
# shellcheck source=scripts/qemu.sh
. "$ROOT/scripts/qemu.sh"

# The flavour of the kernel behind each column.
case ${FLAVOUR:=patched} in
patched) declare -A KERNEL=([stock]=stock [patched]=patched) ;;
distro) declare -A KERNEL=([stock]=distro-stock [patched]=distro) ;;
*) die "the benchmark has no FLAVOUR '$FLAVOUR': use patched or distro" ;;
esac

# For the sections that can do with one kernel.
case ${ONLY:-} in
'') COLUMNS_TO_RUN=(stock patched) ;;
stock | patched) COLUMNS_TO_RUN=("$ONLY") ;;
*) die "ONLY is '$ONLY': use stock or patched" ;;
esac

# not_measured WHY: end a section that cannot run on this machine.
not_measured() {
	echo "Not measured: $1"
	exit 0
}

# hit_in_guest COLUMN OPTIONS ROWS VM_OPTION...: run bench/hit, with the peers if on stock.
# OPTIONS and ROWS are lists of plain words.
hit_in_guest() {
	local kernel=${KERNEL[$1]} options="-c $1 $2" rows=$3 hit load=()

	hit=$("$ROOT/bench/build" hit)
	[ "$1" != stock ] || options+=" -p"
	[[ $rows && $rows != *format* ]] ||
		load=(-M "$("$ROOT/scripts/module" "$kernel" "$ROOT/bench/module")")
	"$ROOT/scripts/vm" -f "$kernel" "${load[@]}" "${@:4}" "${hit@Q} $options $rows"
}

# check_names KNOWN NAME...: each NAME must be a line of KNOWN.
check_names() {
	local name

	for name in "${@:2}"; do
		grep -qxF -- "$name" <<<"$1" || die "there is no '$name': use ${1//$'\n'/, }"
	done
}

# Of the results for each row and column, in the order of their first.
medians() {
	awk '
	{
		key = $2 " " $3
		unit[key] = $5
		if (!n[key]++)
			order[keys++] = key
		for (i = n[key]; i > 1 && v[key, i - 1] > $4 + 0; i--)
			v[key, i] = v[key, i - 1]
		v[key, i] = $4 + 0
	}
	END {
		for (k = 0; k < keys; k++) {
			key = order[k]
			print "R", key, v[key, int((n[key] + 1) / 2)], unit[key]
		}
	}'
}
