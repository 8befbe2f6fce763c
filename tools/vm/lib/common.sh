# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths, messages and locks for the scripts that build and boot guests.

set -euo pipefail

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
vm=$top/tools/vm

# On a host that is not Debian, the script starts again in a container. A Mac's old bash
# gets as far as this.
if "$vm/container" --needed; then
	exec "$vm/container" "$(realpath "$0")" ${1+"$@"}
fi

shopt -s inherit_errexit
build=$top/build
cache=$(realpath -m "${KHEAP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kheap}")

# Debian keeps depmod out of an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin

# A calling make's variables and job server are not meant for our builds.
unset MAKEFLAGS MFLAGS MAKELEVEL MAKEOVERRIDES CDPATH

# The statuses that are not COMMAND's. 124 and 125 are as in timeout(1).
readonly EXIT_WARNING=121 EXIT_OOPS=122 EXIT_PANIC=123 EXIT_TIMEOUT=124 EXIT_SETUP=125

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "$EXIT_SETUP"
}

# with_lock FILE COMMAND...: one at a time. The lock dies with its holder.
with_lock() {
	mkdir -p "${1%/*}"
	(
		if ! flock -w 5 9; then
			say "waiting for another run, which holds $1"
			flock 9
		fi
		"${@:2}"
	) 9>"$1"
}

# cached NAME FILL [ARG...]: unless $cache/NAME is complete, run FILL inside
# it. An interrupted FILL leaves no stamp, so it must cope with its own remains.
cached() {
	[[ -e $cache/$1/.complete ]] || with_lock "$cache/$1.lock" fill_cache "$@"
}

fill_cache() {
	[[ ! -e $cache/$1/.complete ]] || return 0
	mkdir -p "$cache/$1"
	cd "$cache/$1"
	"${@:2}" >&2 </dev/null
	touch .complete
}

parallel_make() {
	make -s -j"$(nproc)" "$@" >&2 </dev/null
}

arch=${KHEAP_ARCH:-$HOSTTYPE}
[[ -e $vm/arch/$arch.sh ]] || die "guests can be x86_64 or aarch64, but not $arch"
# shellcheck source=tools/vm/arch/x86_64.sh
. "$vm/arch/$arch.sh"

# These are empty unless the guest's architecture is not the host's: a suffix for names
# in the cache, the prefix of the compiler, and the folder that stands in for the host's root.
foreign='' cross='' system=''
if [[ $arch != "$HOSTTYPE" ]]; then
	foreign=-$arch cross=$arch-linux-gnu- system=$cache/system-$arch build+=/$arch
fi
