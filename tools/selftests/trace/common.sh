# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Starting a process is dear in a guest, so these tests start few.
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit
# shellcheck disable=SC2034
fixtures=$top/tools/selftests/trace/fixtures

# like NAME REGEX TEXT: as `matches`, but over all of TEXT, and without grep.
like() {
	local failed=0

	[[ $3 =~ $2 ]] || failed=1
	tap_report $failed "$1" "this does not match $2"$'\n'"$3"
}

# capture COMMAND...: $said becomes its exit status, a space, and all that it prints.
capture() {
	"$@" >"$scratch/said" 2>&1
	said="$? "
	load "$scratch/said"
	said+=$text
}

# load FILE: into $text.
load() {
	IFS= read -rd '' text <"$1"
	text=${text%$'\n'}
}
