#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SDT markers in running processes, and cleaning up (exclusive)
# shellcheck disable=SC2016 source-path=SCRIPTDIR

# shellcheck source=sdt/lib.sh
. "$(dirname "$0")/sdt/lib.sh"
need_uprobes

# attach [@FILE]: the semaphore is up while perf runs, and only then.
attach() {
	record -e "%oracle:guarded${1:-}" -p "$server" ./ask
	equal "$(samples)" "guarded arg1=0"
	contains "$(<out)" '^[1-9]$'
	equal "$(./ask)" 0
	no_probes
}

running() {
	serve "$1" serve
	attach
}

deleted() {
	cp "$ORACLE" program
	serve ./program serve
	rm program
	cp "$BIN/odd" program
	attach
}

container() {
	mkdir private
	serve unshare -m sh -c "mount -t tmpfs none private && cp $ORACLE private &&
		exec private/oracle serve"
	[ ! -e private/oracle ]
	attach
	attach "@$PWD/private/oracle"
}

system_wide() {
	serve "$ORACLE" serve
	equal "$(count -a -e %oracle:guarded ./ask)" "1 sdt_oracle:guarded"
}

# The command's child outlives perf.
comes_down() {
	open_channel
	perf stat -o counts -e %oracle:guarded "$1" daemon <&7 >&8
	read -r during <&8
	contains "$during" '^[1-9]$'
	equal "$(./ask)" 0
}

two_sessions() {
	serve "$ORACLE" serve
	trap 'echo q >&7; : >$UPROBES' EXIT
	export HOME=$PWD
	echo "p:mine/guarded $BIN/throw:0" >>"$UPROBES"
	cat >inner <<-END
	perf stat -x, -o inner-counts -e %oracle:guarded -p $server ./ask
	./ask
	perf probe -q -x $ORACLE %sdt_oracle:tick
	END
	equal "$(count -e %oracle:guarded,%oracle:tick -p "$server" sh -e inner)" \
		$'2 sdt_oracle:guarded\n0 sdt_oracle:tick'
	contains "$(<inner-counts)" '^1,,sdt_oracle:guarded,'
	equal "$(./ask)" 0
	equal "$(cut -d' ' -f1 "$UPROBES" | xargs)" "p:mine/guarded p:sdt_oracle/tick"
}

# ended_by COMMAND: the workload runs COMMAND while the probe is there.
ended_by() {
	serve "$ORACLE" serve
	printf '%s\n' "./ask; cat $UPROBES" "$1" >workload
	setsid -w "${wrapper[@]}" perf record -N --no-bpf-event -o perf.data -e %oracle:guarded \
		-p "$server" sh workload >out || :
	contains "$(<out)" '^1$'
	contains "$(<out)" '^p:perf_sdt_'
}

interrupted() {
	ended_by 'kill -INT 0'
	no_probes
	equal "$(samples)" "guarded arg1=0"
}

killed() {
	ended_by 'kill -KILL 0'
	eventually no_probes
	equal "$(./ask)" 0
}

killed_with_helper() {
	local cgroup=/sys/fs/cgroup/sdt

	mkdir "$cgroup"
	wrapper=(sh -c "echo 0 >$cgroup/cgroup.procs"' && exec "$@"' -)
	ended_by "echo 1 >$cgroup/cgroup.kill"
	eventually rmdir "$cgroup"
	equal "$(./ask)" 0
	contains "$(<"$UPROBES")" '^p:perf_sdt_'
	equal "$(count -e %oracle:text "$ORACLE")" "1 sdt_oracle:text"
	no_probes
}

errors() {
	refuses 'No SDT marker' perf stat -e %oracle:tick,%oracle:absent "$ORACLE"
	no_probes
	refuses 'filter' perf record -o data -e %oracle:tick --filter 'absent == 1' "$ORACLE"
	no_probes
	refuses 'No such file' perf record --no-bpf-event -o data -e "%oracle:tick@$ORACLE" ./absent
	no_probes
}

other_semaphore() {
	trap ': >$UPROBES' EXIT
	HOME=$PWD perf probe -x "$ORACLE" -D %oracle:guarded | sed 's/(0x[0-9a-f]*)//' >>"$UPROBES"
	refuses 'with a different semaphore' perf stat -e %oracle:guarded "$ORACLE"
	equal "$(cut -d' ' -f1 "$UPROBES")" p:sdt_oracle/guarded
}

no_permission() {
	refuses 'No permission to write tracefs' \
		setpriv --reuid 1 --regid 1 --clear-groups perf stat -e %oracle:tick "$ORACLE"
}

# Empty directories stand in for the tracefs of such a kernel.
no_uprobes() {
	refuses 'CONFIG_UPROBE_EVENTS' unshare -m sh -c \
		"mount -t tmpfs none ${UPROBES%/*} && mount -t tmpfs none /sys/kernel/debug &&
		exec perf record -o data -e %oracle:tick $ORACLE"
}

wrapper=()
check "-p: the semaphore goes up and comes down" running "$ORACLE"
check "-p: in a library linked by lld" running "$BIN/matrix/lld-shared-O2"
check "-p: a file that was replaced" deleted
check "-p: a file in another mount namespace" container
check "-a finds a running process" system_wide
for program in bfd-pie lld-pie lld-shared; do
	check_on "$BIN/matrix/$program-O2" "a command's semaphore comes down: $program" \
		comes_down "$BIN/matrix/$program-O2"
done
check "two sessions, and a user's own probes" two_sessions
check "nothing stays after Ctrl-C" interrupted
check "nothing stays after kill -9" killed
check "the next run sweeps when the helper was killed too" killed_with_helper
check "nothing stays after an error" errors
check "a probe with another semaphore is named, and left alone" other_semaphore
check "a missing permission is named" no_permission
check "a kernel without uprobes is named" no_uprobes
finish
