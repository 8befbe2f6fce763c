# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# For setup.sh and run_autograder. The kit needs the release of Debian that it was packed on.
# On any other system, such as Gradescope's Ubuntu, that release lives in the folder $root.

set -euo pipefail

source=/autograder/source
# shellcheck source=/dev/null
. "$source/settings"

root=/autograder/debian
! grep -qx "VERSION_CODENAME=$release" /etc/os-release || root=

in_debian() {
	${root:+chroot "$root"} env -C /opt/kheap KHEAP_CACHE=/var/cache/kheap LANG=C.UTF-8 "$@"
}

grade() {
	local private=()

	[[ ! -d $source/private ]] || private=(--private /opt/private/tests.ini)
	in_debian tools/lab/kheap-grade --lab "$lab" "${private[@]}" --single "$@"
}
