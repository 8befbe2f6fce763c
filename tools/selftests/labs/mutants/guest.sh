# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154,SC2016
# Grades many mutants in one run of kheap-grade. Each becomes a chain of private tests: one that
# puts it in the place of the solution, and then copies of the lab's own.

# root_test NAME COMMAND: it passes if the command succeeds.
root_test() {
	printf '[%s]\nroot=true\nrun={ %s; } >/dev/null 2>&1 && echo done\nexpect=done\n\n' "$@"
}

# Undoes what the mutant before has done. If that cannot be done, it crashes the guest, so that
# the grader starts a new one and this mutant is not blamed.
clean_up='[ -e /solution ] || cp -a /work /solution; rmmod submission; rm -f /tmp/*
	for heap in /proc/kheap/heap/*; do echo "destroy ${heap##*/}" >/proc/kheap/control; done
	for trace in /sys/module/submission /proc/tinyheap /sys/class/misc/tinyheap /proc/kheap/heap/*; do
	[ ! -e "$trace" ] || echo c >/proc/sysrq-trigger; done; cp /solution/* /work; cat /proc/kheap/policies'

# tests_for ID FILE BUILT: FILE is the solution's file that was changed.
tests_for() {
	local target=submission.ko only='' except='run=(catches|[^\n]*(nested|garbage)[.]kheap)' install
	local copy=(awk -f "$here/../copy-tests.awk" -v prefix="$1 ")

	case $2 in
	*.kheap) target=$2 only=$2 except='' ;;
	*_test.c) target=submission_test.ko only='run=catches' except='' ;;
	client.c) target=client ;;
	esac
	install="echo $(gzip -9 <"$3" | base64 -w0) | base64 -d | gunzip >$target"
	[[ $target != *.ko ]] || install+=' && { rmmod submission; insmod submission.ko; }'
	root_test "clean up before $1" "${clean_up//$'\n'/;}" | sed 's/do;/do/'
	root_test "$1 load" "$install"
	# The traces come last, since whatever gets here has passed them in the sieve.
	awk -v RS= -v ORS='\n\n' '/\nrun=/ { print; next } { traces = traces $0 ORS } END { printf "%s", traces }' \
		"$lab/labs/$number.ini" | sed "s|^trace=|&$lab/labs/|" |
		"${copy[@]}" -v after="$1 load" -v only="$only" -v except="$except"
}

# The lab's own tests would come first and take time, so the first is failed and blocks the rest.
skip_own_tests() {
	printf '[lab]\nguests=100\ncpu-seconds=3600\n\n'
	awk -v RS= -F '\n' '$1 ~ /^\[/ {
		print $1 "\n" (first ? "needs=" first : /\nrun=/ ? "run=true" : "policy=absent") "\n"
		first = first ? first : substr($1, 2, length($1) - 2)
	}' "$lab/labs/$number.ini"
}

# grade_in_guest INI: prints "ID VERDICT TEST" for each mutant that loses marks.
grade_in_guest() {
	"$lab/kheap-grade" --lab "$number" --private "$1" --json "$solution" >"$1.json"
	jq -r '.tests[] | select(.name | test("^[0-9]+ ")) | select(.extra_data.verdict | IN("pass", "blocked") | not) |
		"\(.name | sub(" .*"; "")) \(.extra_data.verdict) \(.name | sub("^[0-9]+ "; ""))"' "$1.json"
}
