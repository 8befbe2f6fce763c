#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit
cp "$top"/tools/selftests/trace/fixtures/* .

# Prints the result of a jq program on all of compare's rows, on one line.
compared() {
	kheap compare --json "${@:2}" 2>/dev/null | jq -rs "[$1] | join(\" \")"
}

general=$(kheap policies --json | jq -rs 'map(select(.general).policy) | join(" ")')
kheap compare --json hint-first.rep no-header.script null.rep sloppy.rep huge.rep pointers.txt \
	malloc.mtrace kmem.txt heap-events.txt >rows 2>/dev/null
equal "every policy gives each form's operations, refusals and peak" \
	"heap-events.txt 5 0 570
hint-first.rep 7 0 400
huge.rep 5 2 24
kmem.txt 8 0 750
malloc.mtrace 8 0 600
no-header.script 7 0 400
null.rep 10 0 95
pointers.txt 4 0 110
sloppy.rep 4 0 166
$general
true" "$(jq -rs '(map("\(.trace) \(.ops) \(.failed) \(.peak_live)") | unique[]),
	(map(select(.trace == "null.rep").policy) | join(" ")),
	all(.metadata_peak > 0 and (.utilization * .high_water / .peak_live - 1 | fabs) < 1e-5 and
	    (.utilization_total * (.high_water + .metadata_peak) / .peak_live - 1 | fabs) < 1e-5)' rows)"

equal "--policy takes descriptions, and --size is for those that have none" \
	'first-fit,granule=1 400 0 buddy,size=1K 1024 0 best-fit 400 1' \
	"$(compared '.[] | .policy, .size, .failed' \
		--policy first-fit,granule=1,buddy,size=1K --policy best-fit --size 400 hint-first.rep)"

# Block 0 is refused. Its realloc and free come first in the same batch, then in a later one.
for gap in 0 3000; do
	awk -v gap=$gap 'BEGIN {
		print "a 0 9999\na 1 9999\na 2 8"
		while (gap--) print "r 2 8"
		print "r 0 500\nf 1\nr 0 9999\nf 0\nr 2 900" }' >gap$gap.rep
done
equal "a refused block is NULL, and a refused realloc keeps its block" '3 900 0 3 900 0' \
	"$(compared '.[] | .failed, .peak_live, .failed_frees' -p first-fit -s 1K gap0.rep gap3000.rep)"

kheap gen --ops 30000 --sizes uniform:1:1000 --lifetimes exp:500 -o knuth.rep.gz
kheap gen --ops 5000 --sizes uniform:1:1000 --lifetimes 500 -o oldest.rep
matches "the fifty-percent rule holds within 5%, but not if the oldest is freed first" \
	'^(9[5-9]|10[0-4]) [0-9]$' \
	"$(compared '.[] | 100 * .mean_holes / (.splits / .allocs * .mean_live_blocks / 2) | floor' \
		--policy first-fit,granule=1 - oldest.rep <knuth.rep.gz)"

run env KHEAP_VM_ACCEL=tcg kheap compare -p first-fit,granule=1 hint-first.rep huge.rep
matches "the table" '^first-fit,granule=1 +0 +400 +400 +[0-9.]+K +100.0% ' "$out"
matches "a refusal is explained" 'first refused 18446744073709551615 bytes.*: full' "$out"
matches "means" '^Mean of 2 traces' "$out"
matches "emulated times are marked" 'NS/OP\*' "$out"
matches "others are not" 'NS/OP$' "$(KHEAP_VM_ACCEL=kvm kheap compare -p buddy null.rep)"

run kheap compare --policy buddy,bset-fit null.rep
matches "an unknown policy is refused before any work" "^2 kheap: .*'bset-fit'" "$status $out$err"

# Each request searches a long list, so the replay is slow enough to interrupt.
kheap gen --ops 200000 --lifetimes exp:30000 -o slow.rep
heaps=$(cat /proc/kheap/heaps)
set -m
kheap compare --policy worst-fit,order=lifo slow.rep &
until [[ $(</proc/kheap/heaps) == *worst-fit* ]] || ! kill -0 $!; do
	sleep 0.1
done
kill -INT $!
wait $!
equal "Ctrl-C leaves no heap" "130 $heaps" "$? $(cat /proc/kheap/heaps)"

finish
