# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the long checks. They print results as the suites do, in steps, and a step
# that has passed is not run again until what it tests has changed.

# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

CHECK=$BUILD/check
mkdir -p "$CHECK/steps"

# digest FILE...
digest() {
	cat "$@" | sha256sum | cut -c1-16
}

# only_from VARIABLE CHOICE...: a misspelt word must not leave something unchecked.
only_from() {
	local word words

	read -ra words <<<"${!1:-}"
	for word in "${words[@]}"; do
		[[ " ${*:2} " == *" $word "* ]] || die "$1 has '$word', which is none of: ${*:2}"
	done
}

# The parts of the tree that are built apart, as git's pathspecs.
declare -A PART=(
	[kernel]=':!tools :!Documentation :!MAINTAINERS'
	[perf]='tools :!tools/testing'
	[selftests]='tools/testing include/uapi'
	[docs]='Documentation tools/perf/Documentation tools/lib/perf/Documentation'
)

# source_digest PART [COMMIT]: of the base, and of what COMMIT or else the
# working tree changes in PART.
source_digest() {
	local paths

	read -ra paths <<<"${PART[$1]}"
	{
		git -C "$TREE" rev-parse 'base^{tree}'
		git -C "$TREE" diff --no-ext-diff --no-color base "${@:2}" -- "${paths[@]}"
	} | digest -
}

# step NAME KEY COMMAND...: run COMMAND, which prints results. If they all passed
# the last time, and KEY is the same, print those.
step() {
	local name=$1 saved=$CHECK/steps/${1//[^A-Za-z0-9]/-}.${2//[^A-Za-z0-9]/-} status
	shift 2

	if [ -f "$saved" ]; then
		cat "$saved"
		return
	fi
	set +e
	(
		set -e
		"$@"
	) | tee "$saved.new"
	status=$?
	set -e
	if grep -aq '^not ok ' "$saved.new"; then
		rm "$saved.new"
	elif ((status)) || ! grep -aq '^ok ' "$saved.new"; then
		echo "not ok - $name ended early, with status $status"
		rm "$saved.new"
	else
		mv "$saved.new" "$saved"
	fi
}

# check_step NAME KEY COMMAND...: a step of one test.
check_step() {
	step "$1" "$2" check "$1" "${@:3}"
}
