#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Mistakes in command lines and scripts, which are found without the module.
. "$(dirname "$0")/../tap.sh"
PATH=$top/build/user/bin:$PATH
cd "$scratch" || exit

while IFS='|' read -r line message; do
	printf '# a comment\n\n%s\n' "$line" >bad.kheap
	run kheap run --dry-run bad.kheap
	matches "script: $line" "^2 kheap: bad.kheap:3: .*$message" "$status $err"
done <<'EOF'
allocate A 10|no step 'allocate'
kheap alloc A 10|commands go to the shell
// a comment|begins with #
a 0 48|give it to 'kheap compare'
alloc 10 A|'A' is not a number; the form is: alloc NAME SIZE
expect block A|the form is: expect block NAME
holes 100,500|no commas in a number, and spaces between two
alloc A|SIZE is missing
alloc A 1O|'1O' is not a whole number
alloc A 1.5|'1.5' is not a whole number
alloc A 0.1 KB|'0.1 KB' is not a whole number of bytes, since K is 1024
alloc A 0.00000000000000000001T|not a whole number of bytes
alloc A 1.500 KB|its point may mark thousands
alloc A 2,5M|no commas in a number
alloc A 1,024 KB|no commas in a number
alloc A 0x1.8K|not a whole number
alloc A 16777216.5T|too large
alloc A 10 words|unexpected 'words'
alloc A 10K KB|unexpected 'KB'
holes 100, 500 and 200K|give each its own
holes 100 500 200 KB|give each its own
holes 100K, 200K, ...|not a number
holes 100K and|SIZE is missing
Request A|SIZE is missing; the form is: request
Request A 70K; Request B 35K|a line holds one step
P1 = 212K, P2 = 417K|a line holds one step
Release A, B|unexpected 'B'
H1 = 100K|ambiguous: write 'alloc NAME SIZE' for a request, 'holes
Memory: 1 MB|ambiguous: .*'heap POLICY SIZE'
P1 requests 212K|no step 'P1'.*'alloc NAME SIZE' and 'free NAME'
Best Fit:|as in 'heap best fit'
alloc A -1|is negative
alloc A 18446744073709551616|too large
alloc A 17179869184G|too large
alloc A 10 20|unexpected '20'
alloc A 10 colour=red|no option 'colour'
alloc A 10 policy=buddy|not first, next, best or worst
alloc A 10 align=|not a number
free|NAME is missing
free A B|unexpected 'B'
heap|DESCRIPTION is missing
holes|SIZE is missing
holes 1,000|'1,000' is not a whole number
write A 0|TEXT is missing
read A 0|LENGTH is missing
expect|is missing
expect weather 3|cannot expect 'weather'
expect holes >|is missing
expect block A 10|not SIZE@OFFSET
RQ P0 100 Z|'Z' is not first
+10,5|'5' is not \+SIZE or -INDEX
+10,-x|'x' is not a number
ostep base=0xffffffffffffffff|too large
EOF

while IFS='|' read -r line message; do
	read -ra words <<<"$line"
	run kheap "${words[@]}"
	matches "command: $line" "^2 kheap: .*$message" "$status $err"
done <<'EOF'
allocate|no command 'allocate'
alloc|needs \[HEAP\] SIZE
alloc -5|cannot be negative
alloc 99999999999999999999|too large
alloc a b c|unexpected 'c'
alloc --align|needs a value
alloc --colour 1|bad option '--colour'
alloc --json -xy 1|bad option '-x'
run --policy buddy|run has --heap
list --json=1|--json takes no value
--json list|has to come after a command
bad.kheap|is a file: give it to 'kheap run'
report -o ./bad.kheap bad.kheap|would replace its input
report -o slide.png bad.kheap|should end in .html or .svg
report --figure holes -o page.html bad.kheap|should end in .svg
ostep -P 0|cannot be 0
alloc 0.3 KB|'0.3 KB' is not a whole number of bytes
free 12z|'12z' is not a whole number
run missing.kheap|missing.kheap: No such file
ostep -p RANDOM +1|no policy 'RANDOM'
quiz --seed 4294967296|too large
quiz poetry|no topic
EOF

for example in "$top"/Documentation/examples/*.kheap; do
	check "${example##*/} is well formed" kheap run --dry-run "$example"
done

run kheap run --dry-run <<<$'\e[2Jx\xff'
matches "a message cannot drive the terminal" "'\\\\x1b\\[2Jx\\\\xff'" "$err"
run kheap convert - <<<$'a\xc2\xa00 8'
matches "nor hide a character" 'a\\xc2\\xa00 8' "$err"
run kheap alloc lab
matches "a usage error shows the operands" '^Usage: kheap alloc .*\[HEAP\] SIZE' "$err"
check "an assignment needs no spaces" kheap run --dry-run <<<$'set x=3\nset x:=x+1'
matches "--version" '^kheap [0-9]+\.[0-9]+' "$(kheap --version)"
refuses "a full disk is an error" "cannot write" sh -c 'kheap --help >/dev/full'

prints "a quiz repeats with its seed" "$(kheap quiz --seed 7)" kheap quiz --seed 7
check "and changes with it" \
	test "$(kheap quiz --seed 7 | sed 1d)" != "$(kheap quiz --seed 8 | sed 1d)"
finish
