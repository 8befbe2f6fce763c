#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Skeletons, and what the grader refuses before it boots anything. See also `make test-labs`.
. "$(dirname "$0")/../tap.sh"

lab=$top/tools/lab/kheap-lab
cd "$scratch" || exit

for number in 1 2 3 4 5 6; do
	"$lab" start $number
	matches "lab $number's skeleton says what to do" TODO "$(cat lab$number/*)"
done
lacks "no marker is left" SOLUTION cat lab*/*
lacks "nor the answer" 'best = hole' cat lab2/fit.c
check "which the solution has" grep -q 'best = hole' "$top/tools/lab/solutions/2/fit.c"
matches "a stub stands in for it" '^	return -ENOSPC;$' "$(cat lab2/fit.c)"
refuses "a student's work is never overwritten" 'not an empty folder' "$lab" start 2
refuses "there is no lab 7" 'no lab' "$lab" start 7
echo '/* BEGIN SOLUTION */' >open.c
refuses "a lone marker is an error" 'do not pair' awk -f "$top/tools/lab/skeleton.awk" open.c

grader() {
	GRADE_CHECKOUT=$top GRADE_SCRATCH=$scratch "$top/build/user/lab/grader" "$@"
}

# private NAME REGEX TEXT
private() {
	printf '%b\n' "$3" >private.ini
	refuses "$1" "$2" grader --lab 2 --private private.ini lab2
}

refuses "the lab must be named" 'give --lab' grader lab2
refuses "and exist" 'no lab 9' grader --lab 9 lab2
refuses "as must the folder" nowhere grader --lab 2 nowhere
private "a misspelt key is refused" 'pionts is not a key' '[conformance]\npionts=3'
private "so is a misspelt test" '\[conformanse\] policy is missing' '[conformanse]\npoints=3'
private "a decimal comma" 'points is not a number' '[conformance]\npoints=2,5'
private "an unknown rule" 'rule is none of' '[new]\npolicy=p\nrule=worst'
private "an unknown distribution" "\\[new\\] sizes names no distribution 'zipf'" \
	'[new]\npolicy=p\nsizes=zipf:1'
private "a missing trace" 'gone.rep' '[new]\npolicy=p\ntrace=gone.rep'
private "points with no target" 'cost-target is missing' '[new]\npolicy=p\ncost-points=1'
finish
