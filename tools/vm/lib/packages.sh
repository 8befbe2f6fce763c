# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Debian packages: installed when they are programs, unpacked when they are
# a guest's, since installing a kernel or busybox would rewrite /boot.

later_releases=''

# packages_for PURPOSE: the packages that it needs, one a line.
packages_for() {
	case $1 in
	tool) echo gcc make libc6-dev; listed_in tools/packages.txt ;;
	guest) packages_for tool; cross_packages; echo "$qemu_package" cpio kmod xz-utils libelf1 ;;
	kernel) packages_for guest; echo bc bison flex libelf-dev perl ;;
	test) packages_for kernel; packages_for grader; echo jq "$compat_packages"; listed_in tools/selftests/packages.txt ;;
	grader) packages_for guest; echo libarchive-dev libseccomp-dev ;;
	lint) packages_for kernel; echo python3-sphinx shellcheck sparse ;;
	container) packages_for test; packages_for lint; echo gdb git ;;
	*) echo "$1" ;;
	esac | xargs -rn1
}

cross_packages() {
	[[ ! $cross ]] || echo "gcc-${arch/_/-}-linux-gnu" "libc6-dev-$debian_arch-cross"
}

listed_in() {
	[[ ! -e $top/$1 ]] || sed 's/#.*//' "$top/$1"
}

# missing_among PACKAGE...: a package that another provides is not missing.
missing_among() {
	dpkg-query -Wf '${db:Status-Status} ${Package} ${Provides}\n' |
		awk -v wanted="$*" '
			$1 == "installed" { gsub(/,/, ""); for (i = 2; i <= NF; i++) have[$i] }
			END { n = split(wanted, w); for (i = 1; i <= n; i++) if (!(w[i] in have)) print w[i] }' |
		sort -u | xargs
}

# need PURPOSE-OR-PACKAGE...: install what is missing.
need() {
	local wanted missing

	wanted=$(for purpose; do packages_for "$purpose"; done | sort -u | xargs)
	if ! command -v dpkg-query >/dev/null; then
		say "this is not Debian: install your system's equivalents of: $wanted"
		return
	fi
	missing=$(missing_among "$wanted")
	[[ -z $missing ]] || with_lock "$cache/apt.lock" install_packages "$missing"
}

install_packages() {
	local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
	local log=$cache/apt.log names

	read -ra names <<<"$1"
	say "installing Debian packages: $1"
	if ((EUID)); then
		sudo true || die "as root, run: apt-get install $1"
		apt=(sudo "${apt[@]}")
	fi
	# One unreachable source fails the update, though the others may do.
	"${apt[@]}" update >"$log" 2>&1 </dev/null || true
	"${apt[@]}" install -y --no-install-recommends "${names[@]}" >>"$log" 2>&1 </dev/null ||
		die "apt-get failed; the end of $log:"$'\n'"$(tail "$log")"
}

# archive apt-get|apt-cache ARG...: with package lists of our own, which need no
# root and are fresh. The system's may name kernels that have left the archive.
archive() {
	"$1" -o Dir::State::Lists="$(lists)" -o Dir::Cache="$(lists)" -o Dir::State::status=/dev/null \
		-o APT::Architecture="$debian_arch" -o APT::Architectures="$debian_arch" \
		-o Dir::Cache::pkgcache=pkgcache.bin -o APT::Sandbox::User=root \
		${later_releases:+-c "$(lists).conf"} "${@:2}"
}

lists() {
	echo "$cache/apt-$debian_arch${later_releases:+-later}"
}

# From here on, archive has these releases in place of the host's. They come from the mirror
# that the host uses, and apt checks them against Debian's keys. The highest version wins.
use_later_releases() {
	local mirror

	refresh_archive
	# shellcheck disable=SC2016
	mirror=$(archive apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ $mirror ]] || die "apt's sources name no mirror of Debian"
	later_releases='stable stable-backports unstable'
	cat >"$(lists).sources" <<-EOF
		Types: deb
		URIs: $mirror
		Suites: $later_releases
		Components: main
		Signed-By: /usr/share/keyrings/debian-archive-keyring.gpg
	EOF
	printf '%s\n' 'Package: *' 'Pin: release a=*' 'Pin-Priority: 500' >"$(lists).pref"
	cat >"$(lists).conf" <<-EOF
		Dir::Etc { SourceList "$(lists).sources"; SourceParts "/dev/null"; };
		Dir::Etc { Preferences "$(lists).pref"; PreferencesParts "/dev/null"; };
	EOF
}

refresh_archive() {
	command -v apt-get >/dev/null ||
		die "the guest's kernel and busybox come from Debian's archive: use a Debian container"
	with_lock "$cache/apt.lock" update_lists
}

update_lists() {
	mkdir -p "$(lists)/partial"
	[[ -z $(find "$(lists)" -name .updated -mmin -60) ]] || return 0
	if archive apt-get -qq update; then
		touch "$(lists)/.updated"
	fi
}

# dependencies PACKAGE REGEX: the names of those that match.
dependencies() {
	archive apt-cache depends --important "$1" |
		awk -v regex="$2" '$1 ~ /Depends:/ && $2 ~ regex { print $2 }'
}

# with_dependencies PACKAGE...: all that an empty system would install for them.
with_dependencies() {
	archive apt-get --simulate --no-install-recommends install "$@" | awk '$1 == "Inst" { print $2 }'
}

# unpack PACKAGE...: into the current directory, which is emptied first.
unpack() {
	find . -mindepth 1 -delete
	unpack_more "$@"
}

unpack_more() {
	local deb

	archive apt-get -qq download "$@" ||
		die "cannot download $*: check the network and apt's sources, then run this again"
	for deb in *.deb; do
		dpkg-deb -x "$deb" .
		rm "$deb"
	done
}
