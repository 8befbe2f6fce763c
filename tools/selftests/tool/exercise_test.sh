#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Exercises as pages print them: each gives the page's answer, or stops and says why.
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit
export TERM=xterm XDG_STATE_HOME=$scratch
set -o pipefail

# In these, '|' ends a line of the SCRIPT.

# rows FILTER SCRIPT [OPTION]...: FILTER's results that are not null, on one line
rows() {
	kheap run --json "${@:3}" <<<"${2//|/$'\n'}" | jq -rs "map($1 | values | tostring) | join(\" \")"
}

# stops NAME LINE REGEX SCRIPT [OPTION]...: nothing is answered after the cause on LINE
stops() {
	run kheap run "${@:5}" <<<"${4//|/$'\n'}"$'\nalloc later 1'
	[[ $out != *later* ]] || status="went on"
	matches "$1" "^2 kheap: standard input:$2: .*$3" "$status $err"
}

# typed SCRIPT: runs it at the prompt
typed() {
	run script -qec 'kheap run' /dev/null <<<"${1//|/$'\n'}"$'\nquit'
	out=${out//[$'\r\n']/ }
}

holes='holes 100K 500K 200K 300K 600K'
classic="$holes|alloc A 212K|alloc B 417K|alloc C 112K|alloc D 426K"
taken='select(.op == "alloc") | if .ok then .hole_before / 1024 else "fail" end'

prints "with no heap line, the heap is as large as the holes need" "500 600 288 fail" \
	rows "$taken" "$classic"
prints "--heap 'Best Fit'" "300 500 200 600" rows "$taken" "$classic" --heap 'Best Fit'
prints "--heap next fit" "500 600 183 fail" rows "$taken" "$classic" --heap next fit
prints "a heap line with no size" "614400 512000 397312 fail" \
	rows "$taken" "Heap: WORST FIT|${classic//K/M}"
prints "where they need it, the holes count single bytes" "602 101" \
	rows .offset 'heap best–fit|holes 100 500 200|A = 150|B = 101'
prints "as they do under a --heap with no size" "0 100" \
	rows .offset 'holes 200 400|A = 100|B = 100' --heap best-fit
prints "a granule that was given stays, and so does one that suits" "112 128" \
	rows .offset 'heap first-fit|holes 104 200|alloc A 200|heap first-fit,granule=16|holes 112 16M|alloc A 200'
prints "a step before the holes changes nothing" 2 rows .hole "stats|$holes|alloc A 212K"
prints "requests may pick their fits after the holes" "4 5 5 3" \
	rows .hole "$holes|RQ A 212 K B|RQ B 417K worst fit|alloc C 112 KB policy = Best Fit|RQ D 204800 B"

prints "a result names its hole" 'holes 100 500 200
alloc A 212             212 bytes at 101, in hole 2 (500), leaving 288
alloc B 112             112 bytes at 313, in the 288 left of hole 2 (500), leaving 176
alloc C 200             200 bytes at 602, in hole 3 (200), leaving 0
realloc A 100           100 bytes at 101, in hole 2 (500)
alloc D 8 align=256     8 bytes at 0, in hole 1 (100)' \
	kheap run <<<$'holes 100 500 200\nalloc A 212\nalloc B 112\nalloc C 200\nrealloc A 100\nalloc D 8 align=256'
prints "and so does its row, until the next heap" "[2,500,500,288] [2,500,288,176] [] [2,64] [1,16]" \
	rows 'select(.op == "alloc") | [.hole, .hole_size, .hole_before, .hole_after | values]' \
	'holes 100 500|A = 212|B = 112|heap buddy 1K|A = 8|heap tlsf 1K|holes 8 64|A = 32|heap first-fit,coalesce=off|holes 16|A = 8'

while read -r line; do
	prints "$line" "307200 2621440 512" rows '.extents[]? | select(.kind == "hole").size' \
		"$(printf '%b' "$line")|map"
done <<'EOF'
holes 300 KB, 2.5 MB, and 512 bytes (in order).
Holes: 300KiB,2.5MiB,0.5KiB
HOLES = 300 kilobytes; 2.50 Mbytes; 512 B
a) holes 300\xc2\xa0K 2560\xe2\x80\xafk 512
EOF

prints "each wording of a request" \
	"A=204800 B=102400 C=65536 P1=217088 p2=262144 J3=10 X=1024 D=71680 7=5 a=b=3 E=100" \
	rows 'select(.ok) | "\(.name)=\(.size)"' \
	'Request A: 200 K|REQUEST B 100K;|C = 64 KB|P1 = 212K|p2=0.25M|J3: 10 bytes|• X=1K|(4) Request 70 K.|request 7 5|alloc a=b 3|alloc E:100 B'
prints "text that begins like a unit is still text" "K is here" \
	rows .value 'alloc A 20|write A 1 K is here|read A 1 9'
prints "and a name is still a name" "B" rows .target 'alloc A 8 pointers=1|alloc B 8|link A 0 B'

check "Stallings's buddy system, with unnamed requests" kheap run <<'EOF'
heap buddy, 1 MB
Request 100 K
Request 240 K
Request 64 K
Request 256 K
Release B
Return A.
Request 75 K
expect block E 128K@0
Release C;
Release E
expect free 512K@0 256K@768K
EOF
prints "to release or return a block is to free it, but a mark or a call comes first" \
	"free free release return" rows 'select(.ok).op | select(test("free|release|return"))' \
	'heap stack 1K|alloc A 8|Release A|alloc A 8|Return A|mark A|alloc A 8|release A|proc f locals=A|call f|return A'

stops "holes that do not fit" 2 "need more than the heap's 1048576" "heap first-fit,size=1M|$holes"
stops "or not in the --heap" 1 "need more than" "$holes" --heap best-fit,size=1M
stops "holes between granules" 2 "granule=1" 'heap first-fit,size=2K|holes 100 500'
stops "an empty hole" 1 "size 0" 'holes 100 0'
stops "holes beyond any heap" 1 "cannot make the heap" 'holes 0xffffffffffffffff 2'
stops "holes that the policy cannot leave" 1 "stack cannot leave" "$holes" --heap stack
stops "holes in a heap that is in use" 2 "empty heap" "alloc A 1|$holes"
stops "a heap line after the holes" 2 "put the heap line before" "$holes|heap best fit"
stops "an expectation that is not of the refusal" 1 "size 0" 'holes 0|expect holes 1'
stops "a fit that the heap cannot pick" 3 "index=list" 'heap first-fit 1K|holes 64 8|RQ A 8 B'
stops "a release of no block" 2 "'free NAME'" 'Request A 70K|Release 70K'
stops "a return of no block" 2 "'free NAME'" 'Request A 70K|Return Z'
stops "a return of a block during a call" 4 "'free A'.*'return &A'" 'alloc A 8|proc f|call f|Return A'
stops "an equation among procedures" 2 "'set VAR VALUE'" 'proc f locals=x|x = 5'
stops "more requests than letters" 27 "needs a name" "$(printf 'Request 1|%.0s' {1..26})Request 1"
run kheap run <<<'holes 0'
matches "holes that fail on the last line" "^2 .*:1: .*size 0" "$status $err"

prints "a script that needs no bytes may outgrow the region" "2 10737418241" \
	rows '.hole, .offset' 'holes 10 GB, 1 TB|Request A 20 GB'
prints "with a heap line too" "0 536870912" rows .offset 'heap buddy,size=1G|A = 300M|B = 300M'
for step in 'write A 0 x' 'read A 0 1' 'poke A 0 x' 'store A 0 1' 'proc f'; do
	stops "but not for '$step'" 3 "needs bytes.*larger size=" "heap buddy,size=1G|alloc A 8|$step"
done
stops "nor with poison" 1 "the region has room for" 'heap buddy,size=1G,poison=on'
prints "a heap with no bytes takes any alignment" "0 2097152 8589934592 1099511627776 EINVAL ENOSPC" \
	rows '.offset // .error' \
	'heap first-fit 2T|A = 1|B = 1 align=2 MB|C = 1 align=8G|D = 1 align=1T|E = 1 align=12G|F = 1 align=4T'
prints "and one with bytes says so" "true true" rows '.why | values | test("--bare")' \
	'A = 1 align=4M|B = 1 align=8G'

typed "$classic"
matches "at the prompt" '^0 .*in the 288K left of hole 2 \(500K\)' "$status $out"
typed 'holes 100 0|alloc A 50|holes 10 60|alloc B 50'
matches "the prompt answers only once the holes are made" \
	"^0 .*'holes' failed.* 50 bytes at 11, in hole 2" "$status $out"
typed 'heap best fit, colour=red|holes 10 60|alloc A 50'
[[ $out != *'bytes at'* ]] || status=answered
matches "and the heap" "^2 .*'heap' failed.*'heap' failed" "$status $out"

tr '|' '\n' <<<"${classic//K/ GB}" >large.kheap
check "a report of holes beyond the region" kheap report -o large.html large.kheap
check "has first fit's answer" grep -q 'in the 288G left of hole 2 (500G)' large.html
check "and best fit's" grep -q 'in hole 4 (300G), leaving 88G' large.html
check "a report takes a fit in two words" kheap report -o two.html --policy 'Next Fit, best fit' large.kheap
run kheap report -o small.html --size 1M large.kheap
[[ ! -e small.html ]] || status=written
matches "holes that fail stop a report" "^2 kheap: large.kheap:1: .*need more than" "$status $err"
check "unless that was expected" kheap report -o expected.html - <<<$'holes 0\nexpect refused\nalloc A 1'
check "a report may start with an equation" kheap report -o equation.html - <<<$'P1 = 100K\nRelease P1'
finish
