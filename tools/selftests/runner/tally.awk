# SPDX-License-Identifier: GPL-2.0
# Counts one test's TAP, or KUnit's nested KTAP, and prints "PASSED FAILED" and
# then a line for each failure. The variable "status" is the test's exit status.
# Only innermost cases count, and whatever is not plainly a pass is a failure.

function fail(why)
{
	reasons[++failed] = why
}

function check_plan(depth)
{
	if (depth in plan && plan[depth] != seen[depth] + 0)
		fail("planned " plan[depth] " cases, but ran " seen[depth] + 0)
	delete plan[depth]
	delete seen[depth]
}

{
	match($0, /^ */)
	depth = RLENGTH / 4
	text = substr($0, RLENGTH + 1)
}

text ~ /^1\.\.[0-9]+/ {
	if (depth in plan)
		fail("a second plan: " text)
	plan[depth] = substr(text, 4) + 0
}

text ~ /^Bail out!/ {
	fail(text)
}

text ~ /^(not )?ok( |$)/ {
	is_suite = (depth + 1) in seen
	check_plan(depth + 1)
	seen[depth]++
	if (text ~ /^not/ || toupper(text) ~ /# *(SKIP|TODO|XFAIL)/) {
		if (!is_suite || failed == failed_before[depth] + 0)
			fail(text)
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
	if (!failed && !passed)
		fail("ran no cases")

	print passed + 0, failed + 0
	for (i = 1; i <= failed; i++)
		print reasons[i]
}
