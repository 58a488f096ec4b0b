#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# record.sh DIR MODULE STEP...: leave each step's recording and logs in DIR, for
# oracle.py and its like. DIR holds what build.sh builds.
# MODULE, built from module/, may be "".
# The steps "refusals" and "hotplug" change the machine for good.
# shellcheck source-path=SCRIPTDIR

# shellcheck source=../lib/cases.sh
. "$(dirname "$0")/../lib/cases.sh"

out=$1 module=$2 oracle=/sys/kernel/debug/timer_oracle
shift 2

record() {
	perf timer record -N -B -q -m 512 "$@"
}

step_oracles() {
	local run="$out/user-oracle >user.log"

	"$out/user-oracle" tai
	if [ -n "$module" ]; then
		insmod "$module"
		echo early >"$oracle"
		run="taskset 1 sh -c 'echo run >$oracle' && $run"
	fi
	record --wakeups --idle -g -o oracles.data -- sh -ec "$run"
	[ -z "$module" ] || cat "$oracle" >module.log
}

step_cyclictest() {
	record --wakeups -o cyclictest.data -- \
		cyclictest -N -v -l 200 -i 5000 -p 80 -t 1 -a 1 >cyclictest.log
}

# Stopped, the recorder cannot empty its rings.
step_loss() {
	# shellcheck disable=SC2016 # for the workload's shell
	perf timer record -N -B -q -m 1 -o loss.data -- sh -c '
		for i in 1 2 3; do
			kill -STOP $PPID
			cyclictest -q -l 100 -i 500 -t 1 >/dev/null
			kill -CONT $PPID
			sleep 0.1
		done'
}

step_modes() {
	record --no-inject -o no-inject.data -- sleep 0.1
	record --expiry-only -o expiry-only.data -- sleep 0.1
	record -o - -- sleep 0.1 | tee pipe.data | perf timer report --json >pipe.json
	record --no-inject -o - -- sleep 0.1 >no-inject-pipe.data
	unshare --time --monotonic 1000 --boottime 5000 \
		perf timer record -N -B -q --no-inject -o timens.data -- true

	# Until Ctrl-C
	mkfifo control ack
	perf timer record -N -B -q --control fifo:control,ack -o interrupted.data &
	echo ping >control
	head -n 1 ack >/dev/null
	sleep 0.1
	kill -INT $!
	wait $! || true
}

step_bpf() {
	"$out/workload" bpf "$(cat /sys/kernel/tracing/events/timer/hrtimer_expire_entry/id)" \
		perf timer record -N -B -q -o bpf.data -- "$out/workload" sleep sleeper 50 1000
}

step_gaps() {
	local work=$out/workload file pid

	record --overwrite -m 4 -o overwrite.data -- taskset 2 "$work" sleep sleeper 300 1000

	taskset 2 "$work" sleep outsider 100000 5000 &
	unshare -pf --mount-proc perf timer record -N -B -q --wakeups -C 1 -o namespace.data \
		-- "$work" sleep insider 40 5000
	kill $!
	wait $! || true

	# It is still busy while the recording starts and stops.
	"$work" churn 100000000 &
	record --threads -z -o threads.data -- "$work" churn 3000
	kill $!
	wait $! || true

	# Stopped, the recorder loses events in its first file. The second is quiet.
	mkfifo control ack
	perf timer record -N -B -m 128 --no-symbols --switch-output --control fifo:control,ack \
		-o switch 2>waiting.log &
	pid=$!
	echo ping >control
	head -n 1 ack >/dev/null
	kill -STOP "$pid"
	taskset 1 "$work" churn 3000
	kill -CONT "$pid"
	kill -USR2 "$pid"
	until grep -q 'Dump switch' waiting.log; do
		sleep 0.1
	done
	sleep 0.1
	kill -INT "$pid"
	wait "$pid" || true
	for file in switch.*; do
		mv "$file" "$file.data"
	done
}

step_top() {
	cyclictest -q -i 20000 -t 1 >/dev/null &
	until [ "$(find /proc/$!/task -mindepth 1 -maxdepth 1 | wc -l)" = 2 ]; do
		sleep 0.1
	done
	perf timer top -d 0.5 -n 2 >top.txt
	kill $!
	wait $! || true
}

load_hog() {
	[ -e /sys/kernel/debug/timer_hog ] || insmod "${module%/*}/timer_hog.ko"
}

step_causes() {
	local causes=(task relay slack)

	if [ -n "$module" ]; then
		load_hog
		causes+=(irqs_off preempt_off bh_off hrtimer wheel tasklet irq ipi irq_work idle
			irqs_off+task)
	fi
	record --causes -m 2048 -o causes.data -- "$out/planted" 3 "${causes[@]}"
}

step_owners() {
	local root=/sys/fs/cgroup group

	# Until it has any other controller, that hierarchy gives perf only its root.
	if ! grep -q . "$root/cgroup.controllers"; then
		root=$(mktemp -d)
		mount -t cgroup -o perf_event none "$root"
	fi
	group=$root/timer-test-$$
	record -g --marks -o sites.data -- sh -ec "$out/sites
		mkdir $group
		perf mark moved
		echo \$\$ >$group/cgroup.procs
		exec $out/workload sleep member 2 1000"
	rmdir "$group"
}

# A hog of 60 ms is over the threshold, and the host may hold us up for as long.
step_threshold() {
	perf timer record --threshold 40ms --history 256K --spikes 2 -C 1 --comm task -o spike \
		-- "$out/planted" 1000 task 2>spikes.log
	mv spike.1 spike1.data
	mv spike.2 spike2.data
	perf timer record --threshold 1000s -o none.data -- "$out/planted" 1 task 2>none.log
}

step_refusals() {
	local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups ./perf timer)

	cp "$(command -v perf)" .
	chmod 777 . "$SCRATCH"
	refuses 'report with -p or -C' perf timer record -o refused.data -p 1
	refuses 'Invalid --delay' perf timer top -d 0
	refuses 'sudo perf timer top' "${nobody[@]}" top
	refuses 'sudo perf timer record' "${nobody[@]}" record -o refused.data true

	# The advice must work.
	{ "${nobody[@]}" record -o refused.data true 2>&1 || true; } |
		sed -n 's/^ *sudo \(mount\|sysctl\) /\1 /p' | sh -e
	"${nobody[@]}" record -N -B -q -o allowed.data sleep 0.1
	rm perf
}

step_formats() {
	record -o formats.data -e alarmtimer:alarmtimer_start -- \
		"$out/user-oracle" alarm >alarm.log
}

step_hotplug() {
	record -o hotplug.data -- taskset 1 sh -ec "echo strand >$oracle
		echo 0 >/sys/devices/system/cpu/cpu1/online
		echo rescue >$oracle"
	record -o online.data -- sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online'
}

run_step() {
	"step_$1"
	cp -r ./*.{data,log,json,txt} "$out/"
}

shopt -s nullglob
for step; do
	if [ "$step" = terminal ]; then
		bash "$(dirname "$0")/top.sh" "$out/workload" || touch "$SCRATCH/.failed"
	else
		check "$step ran" run_step "$step"
	fi
done
grep -i ' t ' /proc/kallsyms >"$SCRATCH/kallsyms"
cp "$SCRATCH/kallsyms" "$out/"
finish
