#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# top.sh WORKLOAD: perf timer top in a terminal, which tmux stands in for.
# shellcheck source-path=SCRIPTDIR

# shellcheck source=../lib/cases.sh
. "$(dirname "$0")/../lib/cases.sh"
# shellcheck source=../lib/terminal.sh
. "$(dirname "$0")/../lib/terminal.sh"

fits() {
	shows 1 '^Timers that ended'
	shows 3 '^Function .* Arms/s .* Late$'
	shows '6,$' '^hrtimer_wakeup +HRTIMER sleeper'
	shows 24 '^q quit'
}

resizes() {
	terminal resize-window -x 120 -y 9
	shows 3 '%CPU$'
	shows 8 '^\([0-9]+ more\)'
	shows 9 '^q quit'
	shows 1 '^Timers that ended'
	terminal resize-window -x 80 -y 24
	fits
}

orders() {
	terminal send-keys '>' Right
	shows 1 'by fires/s$'
	terminal send-keys '<' '<' '<'
	shows 1 'by armed_by$'
	shows 6 '^[^ ]+ +[^ ]+ +(\[|[a-s])'
}

has_views() {
	terminal send-keys l
	shows 1 '^Delays'
	shows '6,$' '^hrtimer_wakeup +HRTIMER sleeper +[0-9]+ +[0-9]+ +[0-9.]+[num]?s'
	terminal send-keys w
	shows 3 'Wakes/s +Shared'
	terminal send-keys h
	shows 1 '^Keys'
	terminal send-keys x t
	fits
}

quits() {
	terminal send-keys q
	shows '1,$' '^Quality:'
	shows '1,$' '^status 0$'
	terminal send-keys abx BSpace c Enter
	shows '1,$' '^abc$'
	shows '1,$' '^got abc$'
}

"$1" sleep sleeper 1000000 20000 &
sleeper=$!
# shellcheck disable=SC2016 # for the terminal's shell
terminal new-session -d -x 80 -y 24 \
	'perf timer top -d 0.5; echo status $?; read -r line; echo "got $line"; sleep 999'
terminal set status off
terminal resize-window -x 80 -y 24

check "top: its heading, rows and keys fit 80x24" fits
check "top: it follows a resize" resizes
check "top: keys change the order" orders
check "top: keys show latency, wake-ups and help" has_views
check "top: q quits, and the terminal is as it was" quits
terminal kill-server
kill $sleeper
finish
