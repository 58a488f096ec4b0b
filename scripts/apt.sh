# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Other Debian suites, through a private apt state: the machine's own sources
# and packages stay as they are, and no root is needed. Sourced, not run.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# The machine's own Debian mirror; nothing on another distribution.
debian_mirror() {
	local codename

	has_apt && [ -r "$DEBIAN_KEYRING" ] && grep -qx 'ID=debian' /etc/os-release || return 0
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands these
	{
		apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'
		apt-get indextargets --no-release-info --format '$(REPO_URI)' \
			"Release: $codename" 'Component: main'
	} | awk '!/^cdrom:/ && !seen++'
}

# apt_open deb|deb-src SUITE: read a suite's signed index into a scratch state.
# Downloads land in $APT_STATE/files.
apt_open() {
	local mirror

	mirror=$(debian_mirror)
	[ -n "$mirror" ] || return 1
	APT_STATE=$CACHE/apt/$1-$2
	lock "$APT_STATE.lock"
	rm -rf "$APT_STATE"
	mkdir -p "$APT_STATE"/{lists/partial,cache/archives/partial,files,empty}
	echo "$1 [signed-by=$DEBIAN_KEYRING] $mirror $2 main" >"$APT_STATE/sources.list"
	apt_run apt-get -qq --error-on=any update
}

# apt_run apt-get|apt-cache ARGUMENT...: for the architecture $APT_ARCH, if set.
apt_run() {
	(cd "$APT_STATE/files" && "$1" \
		-o Dir::Etc::SourceList="$APT_STATE/sources.list" \
		-o Dir::Etc::SourceParts="$APT_STATE/empty" \
		-o Dir::State::Lists="$APT_STATE/lists" \
		-o Dir::State::status=/dev/null \
		-o Dir::Cache="$APT_STATE/cache" \
		${APT_ARCH:+-o APT::Architecture="$APT_ARCH" -o APT::Architectures="$APT_ARCH"} \
		-o APT::Sandbox::User="$(id -un)" \
		-o Acquire::AllowInsecureRepositories=false \
		-o APT::Get::AllowUnauthenticated=false \
		-o Acquire::Retries=3 "${@:2}")
}

# apt_source_versions PACKAGE: oldest first.
apt_source_versions() {
	apt_run apt-cache --only-source showsrc "$1" 2>/dev/null | sed -n 's/^Version: //p' | sort -V
}

# apt_source PACKAGE=VERSION: download the upstream tarball.
apt_source() {
	apt_run apt-get -q --only-source --download-only --tar-only source "$1" >&2
}

# apt_unpack DIR SUITE PACKAGE...: unpack binary packages into DIR, whole or
# not at all.
apt_unpack() {
	local dir=$1 suite=$2 deb
	shift 2

	apt_open deb "$suite" || return
	[ -d "$dir" ] && return
	apt_run apt-get -q download "$@" >&2 || return
	for deb in "$APT_STATE"/files/*.deb; do
		dpkg-deb -x "$deb" "$APT_STATE/root" || return
	done
	mkdir -p "$(dirname "$dir")"
	mv "$APT_STATE/root" "$dir" && rm -rf "$APT_STATE"
}
