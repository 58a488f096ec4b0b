# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Finding an emulator that can run the guest's CPUs in parallel, and a busybox
# for its initramfs. Sourced.

# shellcheck source=scripts/apt.sh
. "$ROOT/scripts/apt.sh"

# What the kernel prints when it is in trouble.
# shellcheck disable=SC2034
TROUBLE='WARNING:|BUG:|Oops|Kernel panic|Call Trace:|UBSAN:|detected (expedited )?stall|blocked for more than'

qemu_major() {
	"$1" --version 2>/dev/null | sed -n '1s/.*version \([0-9]*\).*/\1/p' | grep . || echo 0
}

# Sets QEMU, a command, and TCG_THREADS. With parallel CPUs, QEMU 7.2 oopses
# even a stock kernel that patches its own text, as enabling a tracepoint does.
# QEMU 10 does not, and Debian 12 has it as a backport.
find_qemu() {
	local dir=$CACHE/qemu
	local private=$dir/usr/bin/qemu-system-x86_64

	QEMU=(qemu-system-x86_64) TCG_THREADS=multi
	(($(qemu_major "${QEMU[0]}") >= 10)) && return

	if [ ! -d "$dir" ] && grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
		say "Unpacking QEMU 10 from bookworm-backports into $dir"
		(apt_unpack "$dir" bookworm-backports qemu-system-{x86,common,data} seabios) || true
	fi
	if (($(qemu_major "$private") >= 10)); then
		QEMU=("$private" -L "$dir/usr/share/qemu" -L "$dir/usr/share/seabios")
		return
	fi

	command -v "${QEMU[0]}" >/dev/null || die "${QEMU[0]} is not installed"
	say "This QEMU is older than 10: the guest's CPUs take turns, and races stay hidden"
	# shellcheck disable=SC2034
	TCG_THREADS=single
}

# static_busybox: print its path. Debian's package is unpacked and not installed,
# because it conflicts with the busybox that the host's initramfs may use.
static_busybox() (
	dir=$CACHE/busybox
	own=$(command -v busybox) && [[ $(ldd "$own" 2>&1) != *'=>'* ]] && echo "$own" && exit

	lock "$dir/.lock"
	if [ ! -x "$dir/busybox" ]; then
		has_apt || die "install a statically linked busybox, or copy one to $dir/busybox"
		say "Unpacking busybox-static into $dir"
		rm -rf "$dir/new"
		mkdir "$dir/new" && cd "$dir/new" || exit
		apt-get -qq -o APT::Sandbox::User="$(id -un)" download busybox-static >&2 ||
			die "cannot download busybox-static: run sudo apt-get update, and try again"
		dpkg-deb -x ./*.deb . && mv "$(find . -type f -path '*/bin/busybox')" "$dir/" || exit
		rm -rf "$dir/new"
	fi
	echo "$dir/busybox"
)

# kvm_boots IMAGE: /dev/kvm can exist where no guest boots under it, as in some
# nested machines. Try once for each boot of the host.
kvm_boots() {
	local verdict log

	[ -r /dev/kvm ] && [ -w /dev/kvm ] || return 1
	verdict=$CACHE/kvm/$(cat /proc/sys/kernel/random/boot_id)
	if [ ! -s "$verdict" ]; then
		say "Trying whether a guest boots under KVM"
		log=$(timeout --foreground -k 2 15 "${QEMU[@]}" -accel kvm -cpu host -smp 2 -m 512 \
			-nodefaults -display none -serial stdio -no-reboot -kernel "$1" \
			-append 'console=ttyS0 panic=-1' </dev/null 2>&1) || true
		mkdir -p "$CACHE/kvm"
		# With no root file system, this panic is where a good boot ends.
		if [[ $log =~ 'Unable to mount root'|'No working init' && $log != *WARNING:* ]]; then
			echo yes
		else
			echo no
		fi >"$verdict"
	fi
	[ "$(cat "$verdict")" = yes ]
}
