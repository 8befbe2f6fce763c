#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every form of trace, as users save it, seen through `kheap convert`.
. "$(dirname "$0")/../tap.sh"
PATH=$top/build/user/bin:$PATH
fixtures=$top/tools/selftests/trace/fixtures
cd "$scratch" || exit
set -o pipefail

# The peak, then the operations, on one line.
plain() {
	kheap convert --alignments "$1" 2>>warnings | tail -n +4 | paste -sd,
}

# The same, after the warnings.
warned() {
	kheap convert "$@" -o plain.rep 2>&1 && tail -n +4 plain.rep | paste -sd,
}

vary() {
	case $1 in
	crlf) sed 's/$/\r/' ;;
	cr) tr '\n' '\r' ;;
	bom) printf '\357\273\277'; cat ;;
	tabs) tr ' ' '\t' ;;
	upper) tr '[:lower:]' '[:upper:]' ;;
	spaced) sed 's/ /  /g; s/.*/ & \n/' ;;
	gzip) gzip ;;
	members) split -l 3 --filter=gzip ;;
	esac
}

# Prints the ways of saving the file that change what is read.
differing() {
	for variation in crlf cr bom tabs upper spaced gzip members; do
		[[ $(vary "$variation" <"$1" | plain -) == "$2" ]] || echo "$variation"
	done
}

lab='400,a 0 48,a 1 300,r 1 340,a 2 12,f 0,a 3 40,f 1'
while read -r file expected; do
	prints "$file" "$expected" plain "$fixtures/$file"
	prints "$file, however it is saved" "" differing "$fixtures/$file" "$expected"
done <<EOF
hint-first.rep $lab
weight-first.rep $lab
two-numbers.rep $lab
no-header.script $lab
null.rep 95,a 0 90,f 0,a 1 25,a 2 55,a 3 15,f 2
huge.rep 18446744073709551615,a 0 24,a 1 18446744073709551615,r 0 9000000000000000000,f 1,f 0
pointers.txt 110,a 0 16,a 1 80,f 0,a 2 30
malloc.mtrace 600,a 0 64,a 1 472,r 0 128,f 1
kmem.txt 750,a 0 100,a 1 600,f 0,a 2 150,f 1,a 3 32
heap-events.txt 570,a 0 20,a 1 70 align=256,r 0 500,f 1,a 2 8
EOF
prints "none of those gives a warning" "" cat warnings

prints "a missing size is the last one" '166,a 0 33,r 0 33,a 1 33,a 2 100' plain "$fixtures/sloppy.rep"
equal "that, and a wrong count, get one warning each" \
	"kheap: sloppy.rep:6: warning: the size is missing, so the last one is used again (and on 1 more)
kheap: sloppy.rep: warning: the header says 2 operations, but there are 4" \
	"$(sed "s|$fixtures/||" warnings)"
prints "the plain form has no alignments" '570,a 0 20,a 1 70,r 0 500,f 1,a 2 8' \
	warned --plain "$fixtures/heap-events.txt"
prints "--first cuts a trace, and its header follows" $'1\n2\n2\n348\na 0 48\na 1 300' \
	kheap convert --first 2 "$fixtures/no-header.script"
run plain - < <(echo a 1500 1; seq -f 'a %g 1' 1400; echo f 1500)
equal "an id that comes long before its neighbours" '0 f 0' "$status ${out##*,}"
prints "perf script's events" '64,a 0 64' \
	plain - <<<'  ls 4 [001] 9.5: kmem:kmalloc: call_site=f ptr=0xffff8881 bytes_req=64'

# A last line with no ending: the text, its warning if it has one, and what is read.
declare -A warning_for=([none]=''
	[cut]=$'kheap: last:3: warning: the file ends in the middle of this line, so it is left out\n'
	[doubt]=$'kheap: last:2: warning: this line has no ending: check that its last number is whole\n')
malloc='= Start\n@ ./a:[0x1f] + 0x55d0c1a0 0x30\n'
kmalloc='# tracer: nop\nkmalloc: ptr=ffff888100002a00 bytes_req=48 node=0\n'
while IFS='|' read -r text warning expected; do
	printf %b "$text" >last
	prints "a file that ends in '${text##*\\n}'" "${warning_for[$warning]}$expected" warned last
done <<EOF
$malloc@ ./a:[0x|cut|48,a 0 48
$malloc@ ./a:[0x1f] + 0x55d0|cut|48,a 0 48
$malloc@ ./a:[0x1f] + 0x55d0c1e0 0x4|cut|48,a 0 48
$malloc@ ./a:[0x1f] - 0x55d0c1a|cut|48,a 0 48
$malloc@ ./a:[0x1f] - 0x55d0c1a0|none|48,a 0 48,f 0
$malloc= End|none|48,a 0 48
${kmalloc}kmal|cut|48,a 0 48
${kmalloc}kmalloc: ptr=ffff888100002b00 bytes_req=4|cut|48,a 0 48
${kmalloc}kmalloc: ptr=ffff888100002b00 bytes_req=40 no|none|88,a 0 48,a 1 40
${kmalloc}kfree: call_site=f ptr=ffff888100002a0|cut|48,a 0 48
${kmalloc}kfree: call_site=f ptr=ffff888100002a00|none|48,a 0 48,f 0
# tracer: nop\nkheap_alloc: heap=1 offset=0 size=48 align=0\nkheap_alloc: heap=1 offset=64 size=8 align=1152921504606846|cut|48,a 0 48
2 2\na 0 48\na 1 40|none|88,a 0 48,a 1 40
1\n0\n0\n0|none|0
a 0 48\na 1 4|doubt|52,a 0 48,a 1 4
a 0 48\na 1 4 # small|none|52,a 0 48,a 1 4
EOF

# Cuts FILE after each of its bytes, and prints any operation that the whole file does not give.
invented() {
	local text length

	text=$(<"$1")
	kheap convert --alignments "$1" >whole.rep || return
	for ((length = 1; length < ${#text}; length++)); do
		printf %s "${text:0:length}" | kheap convert --alignments - 2>&1
	done >cuts
	awk 'NR == FNR { whole[$0]; next }
		/^[arf] / { ops++ }
		/^[arf] / && !($0 in whole) || /^kheap/ && !/warning|no allocations|no trace starts/
		END { if (!ops) print "nothing was read" }' whole.rep cuts
}

for file in "$fixtures"/{malloc.mtrace,kmem.txt,heap-events.txt}; do
	prints "${file##*/}, wherever it is cut" '' invented "$file"
done
prints "a header that promises more shows a cut" \
	"kheap: standard input:4: warning: the file ends in the middle of this line, so it is left out
kheap: standard input: warning: the header says 4 operations, but there are 1
1200,a 0 1200" warned - < <(printf '3\n4\na 0 1200\na 1 34')

while IFS='|' read -r text warning; do
	run kheap convert - < <(printf '%b\n' "$text")
	matches "warning: $warning" "^0 .*warning: .*$warning" "$status $err"
done <<'EOF'
a 0 1\na 0 2|still live
1\n9\n9\n0\na 0 1|says 9 operations, but there are 1
+ 0x10 0x8\n< 0x10|middle of a realloc
# tracer: nop\n# entries-in-buffer/entries-written: 1/31\nkfree: x ptr=1|lost 30 events
CPU:1 [LOST 12 EVENTS]\nkfree: x ptr=1|lost 12 events
lost=7\na 0 1|lost 7 events
truncated=1\na 0 1|ended early, and has only the first 1 operations
kheap_free: heap=1 offset=0\nkheap_free: heap=2 offset=0|several heaps
kheap_fail: heap=1 size=9 cause=full|refused are left out: 1
EOF

while IFS='|' read -r text message; do
	printf '%b\n' "$text" >bad.rep
	run kheap convert bad.rep
	matches "error $message" "^2 kheap: bad.rep$message" "$status $out$err"
done <<'EOF'
a 0 8\na 1 plenty|:2: the size 'plenty' is not a number
a 0 -8|:1: the size '-8' is negative
a 0 1,000|:1: the size '1,000' is not a whole
a 0 18446744073709551616|:1: the size .* is too large
a 0|:1: the size is missing
f|:1: the id is missing
a 0 8 9|:1: unexpected '9'
a 0 8 align=24|:1: the alignment 24 is not a power of two
a 0 8\nx 0|:2: 'x' is not an operation
a 0 8\n12|:2: '12' is not an operation
1\n2\n3\n4\n5|:5: a header has at most 4
= Start\n> 0x10 0x8|:2: a realloc is a '<' line
= Start\n+ 0x10 0xZ|:2: the size '0xZ'
= Start\n@ ./cut|:2: the line ends in the caller
kmalloc: call_site=f ptr=1|:1: the event has no 'bytes_req'
kfree: call_site=f ptr=(____ptrval____)|:1: the kernel hid the pointers
\nRQ P0 100 F|:2: no trace starts with 'RQ P0 100 F'
# only this|: there are no allocations
|: there are no allocations
\xff\xfea\0 \0|:1: this is UTF-16
a 0 8\n\0\0|:2: this holds a NUL
\x1f\x8bnonsense|: the gzip data is damaged
EOF

kheap gen --ops 50000 -o long.rep.gz
head -c 30000 long.rep.gz >cut.gz
refuses "gzip that was cut short" 'cut.gz.*cut short' kheap convert cut.gz
refuses "a folder" 'is a folder' kheap convert .
refuses "no such file" 'absent.rep: No such file' kheap convert absent.rep
refuses "a line with no end" ':1: .*limit of 65536' kheap convert - < <(yes a | tr -d '\n')
check "a long trace comes back as it was" cmp <(zcat long.rep.gz) <(kheap convert long.rep.gz)
refuses "a full disk" 'cannot write /dev/full' kheap convert -o /dev/full long.rep.gz

slowly='{ zcat long.rep.gz; sleep 1; yes f 0 | head -40000; } | kheap convert -o /dev/null - 2>&1'
matches "a terminal sees progress" 'reading standard input' "$(TERM=xterm script -qc "$slowly" /dev/null)"
run env TERM=xterm sh -c "$slowly"
equal "a pipe does not" '0 0' "$status $(grep -c reading <<<"$out")"

echo precious >kept.rep
run kheap convert -o kept.rep bad.rep
prints "an error leaves the output file alone" precious cat kept.rep

finish
