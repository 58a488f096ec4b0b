#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# For tests of a live screen, after cases.sh. tmux stands in for the terminal.

terminal() {
	tmux -f /dev/null -S "$SCRATCH/socket" "$@"
}

# shows LINE REGEX: wait until that line of the screen matches. LINE is an address for sed.
shows() {
	local deadline=$((SECONDS + 60))

	until terminal capture-pane -p | sed -n "$1p" | grep -Eq -- "$2"; do
		((SECONDS < deadline)) || { terminal capture-pane -p; return 1; }
		sleep 0.1
	done
}
