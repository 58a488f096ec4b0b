# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A kernel configuration from fragments over tinyconfig, or over the file
# $KCONFIG_START if that is set. Sourced, not run.

# wanted FRAGMENT...: as one; where they name the same option, the last wins.
wanted() {
	grep -hE '^(CONFIG_|# CONFIG_.* is not set)' "$@" | tac |
		awk '{ name = $0; sub(/^# /, "", name); sub(/[= ].*/, "", name) } !seen[name]++' | tac
}

# In a file of its own, so that .config changes only once it is right.
merge_fragments() {
	local make=$1 out=$2 lost
	local new=$out/.config.new

	wanted "${@:3}" >"$out/.wanted.new"
	if [ -n "${KCONFIG_START:-}" ]; then
		cp "$KCONFIG_START" "$new"
	else
		KCONFIG_CONFIG=.config.new "$make" tinyconfig
	fi || return
	(cd "$out" && KCONFIG_CONFIG=$new "$BUILD/base/linux/scripts/kconfig/merge_config.sh" \
		-m -Q "$new" "$out/.wanted.new") || return
	KCONFIG_CONFIG=.config.new "$make" olddefconfig || return
	if lost=$(grep '^CONFIG_' "$out/.wanted.new" | grep -vxFf "$new"); then
		die "Kconfig did not take these options: ${lost//$'\n'/ }"
	fi
	if lost=$(sed -n 's/^# \(.*\) is not set/\1=y/p' "$out/.wanted.new" | grep -xFf "$new"); then
		die "Kconfig turned these options on: ${lost//$'\n'/ }"
	fi
	mv "$new" "$out/.config"
	mv "$out/.wanted.new" "$out/.wanted"
}

# configure MAKE OUT FRAGMENT...: bring OUT/.config up to date. The command MAKE
# runs kbuild with OUT as its output directory.
configure() {
	local out=$2

	[ -f "$out/.config" ] && wanted "${@:3}" | cmp -s - "$out/.wanted" && return
	say "Configuring the ${out##*/} kernel"
	logged "$BUILD/log/config-${out##*/}.log" merge_fragments "$@"
}
