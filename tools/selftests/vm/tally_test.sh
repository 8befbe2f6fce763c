#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The runner counts as a pass only what plainly is one, and tap.sh can fail.
. "$(dirname "$0")/../tap.sh"

cat >"$scratch/expected-skips" <<'EOF'
# A comment
old|small.*	a/test	no  device
old		other	no disk
EOF

# tally STATUS: "PASSED FAILED", and " SKIPPED" unless that is 0, for the TAP on standard input.
tally() {
	awk -v kernel="${kernel:-old}" -v test=a/test -v status="$1" \
		-f "$top/tools/selftests/runner/tally.awk" "$scratch/expected-skips" - |
		sed 's/ 0$//; q'
}

# counts NAME "PASSED FAILED" STATUS LINE...
counts() {
	equal "$1" "$2" "$(printf '%s\n' "${@:4}" | tally "$3")"
}

counts "passes, among other text" "2 0" 0 1..2 'ok 1' 'okay then' '# not ok' 'ok 2 - b'
counts "a failure" "1 1" 1 'ok 1' 'not ok 2' 1..2
counts "a failure, though the status is 0" "0 1" 0 1..1 'not ok 1'
counts "an expected skip" "1 0 1" 0 1..2 'ok 1' 'ok 2 # skip no device'
counts "of a whole test" "0 0 1" 0 '1..0 # SKIP no device'
counts "of a whole suite" "0 0 1" 0 1..1 '    1..1' '    ok 1 case # SKIP no device' 'ok 1 suite # SKIP'
counts "a skip with no reason" "0 1" 0 1..1 'ok 1 # SKIP'
counts "one that is expected of another test" "0 1" 0 1..1 'ok 1 # SKIP no disk'
kernel=older counts "or on another kernel" "0 1" 0 '1..0 # SKIP no device'
counts "a failure that calls itself a skip" "0 1" 0 1..1 'not ok 1 # SKIP no device'
counts "a crash after a skip" "0 1 1" 139 '1..0 # SKIP no device'
counts "a to-do" "0 1" 0 1..1 'ok 1 # TODO later'
counts "too few cases" "1 1" 0 1..2 'ok 1'
counts "too many cases" "2 1" 0 1..1 'ok 1' 'ok 2'
counts "no plan" "1 1" 0 'ok 1'
counts "no cases" "0 1" 0 1..0
counts "no output" "0 1" 0
counts "a crash after the last case" "1 1" 139 1..1 'ok 1'
counts "a time-out" "1 1" 124 1..1 'ok 1'
counts "a dead guest" "1 1" '' 1..1 'ok 1'
counts "bailing out" "1 1" 0 1..1 'ok 1' 'Bail out! no'
counts "KTAP's innermost cases" "3 0" 0 1..1 '    1..2' '    ok 1 plain' \
	'        ok 1 first' '        ok 2 second' '    ok 2 with parameters' 'ok 1 suite'
counts "a nested failure counts once" "1 1" 0 1..2 '    1..1' '        not ok 1 first' \
	'    not ok 1 case' 'not ok 1 suite' '    1..1' '    ok 1 case' 'ok 2 suite'
counts "a suite that fails by itself" "1 2" 0 1..2 '    1..1' '    not ok 1 case' \
	'not ok 1 suite' '    1..1' '    ok 1 case' 'not ok 2 suite'
counts "a suite cut short" "1 1" 0 1..1 '    1..2' '    ok 1 case' 'ok 1 suite'

# shell_test LINE...: the tally of a test made of these lines, run by plain sh.
shell_test() {
	run sh -c "$(printf '%s\n' ". '$top/tools/selftests/tap.sh'" "$@")" "$0"
	tally "$status" <<<"$out"
}

equal "each of tap.sh's checks can pass" "6 0" "$(shell_test 'check a true' 'equal b x x' \
	'matches c ^x$ x' 'refuses d nonesuch ls /nonesuch' 'prints e "" true' 'lacks f y echo x' \
	finish)"
equal "and each can fail" "0 8" "$(shell_test 'check a false' 'equal b x y' 'equal c' \
	'matches d ^x$ xx' 'refuses e . true' 'refuses f other ls /nonesuch' 'prints g x echo y' \
	'lacks h x echo x' finish)"
# shellcheck disable=SC2016
equal "a command that fails is not taken for one with nothing to say" "0 3" \
	"$(shell_test 'equal a "" "$(false)"' 'prints b "" false' 'lacks c x false' finish)"
# shellcheck disable=SC2016
equal "a crash is no refusal, and nor is a missing command" "0 2" \
	"$(shell_test 'refuses a no sh -c "echo no >&2; kill -SEGV \$\$"' 'refuses b . nonesuch' finish)"
equal "a malformed pattern matches nothing" "0 2" \
	"$(shell_test 'matches a "(" "("' 'lacks b "(" true' finish)"
run bash -c ". '$top/tools/selftests/trace/common.sh'; like a x x; like b '(' x; finish" "$0"
equal "also after one that matched" "1 1" "$(tally "$status" <<<"$out")"
equal "a script can skip a case" "1 0 1" "$(shell_test 'check a true' 'skip b "no device"' finish)"
equal "or all of them" "0 0 1" "$(shell_test 'skip_all "no device"' 'check a false' finish)"

cc -D_GNU_SOURCE -I"$top/tools/selftests" -x c -o "$scratch/program" - <<'EOF'
#include "harness.h"
TEST(skips) { skip_unless(false, "no device"); CHECK(false); }
TEST(fails) { skip_unless(true, "no device"); CHECK(false); }
TEST(passes) { skip_unless(true, "no device"); }
EOF
run "$scratch/program"
equal "and so can a test in C" "1 1 1" "$(tally "$status" <<<"$out")"
equal "a script that stops early fails" "1 1" "$(shell_test 'check a true' exit finish)"

finish
