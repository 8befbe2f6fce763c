# SPDX-License-Identifier: GPL-2.0
# Usage: awk -v kernel=NAME -v test=NAME -v status=N -f tally.awk EXPECTED-SKIPS OUTPUT
#
# Counts one test's TAP, or KUnit's nested KTAP. The variable "status" is the test's
# exit status. Prints "PASSED FAILED SKIPPED", and then a line for each failure and
# each reason for a skip. Only the innermost cases count, and whatever is neither
# plainly a pass nor an expected skip is a failure.

function fail(why)
{
	reasons[++failed] = why
}

function skip(line,    reason)
{
	match(toupper(line), /# *SKIP */)
	reason = substr(line, RSTART + RLENGTH)
	if (reason in expected) {
		skipped++
		skips_for[reason]++
	} else {
		fail("a skip that was not expected: " line)
	}
}

function check_plan(depth)
{
	if (depth in plan && plan[depth] != seen[depth] + 0)
		fail("planned " plan[depth] " cases, but ran " seen[depth] + 0)
	delete plan[depth]
	delete seen[depth]
}

FILENAME == ARGV[1] {
	if (NF && !/^#/ && kernel ~ "^(" $1 ")$" && test ~ "^(" $2 ")$") {
		$1 = $2 = ""
		expected[substr($0, 3)]
	}
	next
}

{
	match($0, /^ */)
	depth = RLENGTH / 4
	text = substr($0, RLENGTH + 1)
	is_skip = toupper(text) ~ /# *SKIP/
}

text ~ /^1\.\.[0-9]+/ {
	if (depth in plan)
		fail("a second plan: " text)
	plan[depth] = substr(text, 4) + 0
	if (is_skip)
		skip(text)
}

text ~ /^Bail out!/ {
	fail(text)
}

text ~ /^(not )?ok( |$)/ {
	is_suite = (depth + 1) in seen
	check_plan(depth + 1)
	seen[depth]++
	if (text ~ /^not/ || toupper(text) ~ /# *(TODO|XFAIL)/) {
		if (!is_suite || failed == failed_before[depth] + 0)
			fail(text)
	} else if (!is_suite && is_skip) {
		skip(text)
	} else if (!is_suite) {
		passed++
	}
	for (inner = depth; inner < 8; inner++)
		failed_before[inner] = failed
}

END {
	if (status == "")
		fail("its guest died, or it never ran")
	else if (status == 124)
		fail("timed out")
	else if (!(0 in plan))
		fail("ended with status " status " and no plan")
	else
		check_plan(0)
	if (!failed && status != 0)
		fail("ended with status " status)
	if (!failed && !passed && !skipped)
		fail("ran no cases")

	print passed + 0, failed + 0, skipped + 0
	for (i = 1; i <= failed; i++)
		print reasons[i]
	for (reason in skips_for)
		print skips_for[reason] " skipped: " reason
}
