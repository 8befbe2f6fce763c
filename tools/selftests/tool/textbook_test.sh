#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The worked examples of the textbooks, through scripts.
. "$(dirname "$0")/../tap.sh"
examples=$top/Documentation/examples

# Holes | requests | the size of the hole that first, next, best and worst fit choose
cases='100 500 200 300 600|212 417 112 426|500 600 288 fail|500 600 183 fail|300 500 200 600|600 500 388 fail
300 600 350 200 750 125|115 500 358 200 375|300 600 750 350 392|300 600 750 392 fail|125 600 750 200 392|750 635 600 350 fail
10 4 20 18 7 9 12 15|12 10 9|20 10 18|20 18 9|12 10 9|20 18 15
500 700 650 900|600 650 900 500 100|700 650 900 500 100||650 700 900 500 fail|
500 700 650 900|600 500 700 900|700 500 900 fail||650 500 700 900|
1300 1200|1000 1100 250|1300 1200 300||1200 1300 fail|'
fits=(first-fit next-fit best-fit worst-fit)

# One script holds every case, since starting a process in the guest is slow.
names=() answers=()
while IFS='|' read -ra row; do
	for fit in "${!fits[@]}"; do
		[[ ${row[fit + 2]-} ]] || continue
		for index in list tree; do
			names+=("${fits[fit]}, $index: holes ${row[0]}, requests ${row[1]}")
			answers+=("${row[fit + 2]}")
			echo "heap ${fits[fit]},size=4K,granule=1,index=$index"
			echo "holes ${row[0]}"
			for size in ${row[1]}; do
				printf 'map\nalloc R%s %s\n' "$size" "$size"
			done
		done
	done
done <<<"$cases" >"$scratch/fits"

# The hole chosen is the one that started, just before, where the block now does.
# The block's own row has to name the same size.
check "the cases run" sh -c "kheap run --json $scratch/fits >$scratch/rows"
mapfile -t chosen < <(jq -rn '
	reduce inputs as $step ({runs: []};
		if $step.op == "heap" then .runs += [[]]
		elif $step.op == "map" then .map = $step.extents
		elif $step.op == "alloc" then
			((.map[] | select(.offset == $step.offset).size) // null) as $size |
			.runs[-1] += [if $size == $step.hole_before then $size // "fail" else "misnamed" end]
		else . end) | .runs[] | map(tostring) | join(" ")' "$scratch/rows")
for i in "${!names[@]}"; do
	equal "${names[i]}" "${answers[i]}" "${chosen[i]-}"
done

# Each starts afresh with a heap line, and most check their own answers.
cat "$examples"/*.kheap >"$scratch/examples"
check "the manual's examples" kheap run "$scratch/examples"

check "OpenDSA's buddy system" kheap run <<'EOF'
heap buddy,size=256
alloc A 5
alloc B 20
alloc C 30
alloc D 50
expect block A 8@0
expect block B 32@32
expect block C 32@64
expect block D 64@128
EOF

check "buddy over ten pages never rounds or merges past the end" kheap run <<'EOF'
heap buddy,size=40K,granule=4K
alloc nine 36K
expect refused rounding
alloc eight 32K
alloc two 8K
expect free_bytes 0
free eight
free two
expect free 32K@0 8K@32K
EOF

check "next fit finds a hole behind its rover, and lifo merges by address" kheap run <<'EOF'
heap next-fit,size=100,granule=1
alloc A 50
alloc B 50
free A
alloc C 50
expect block C 50@0
heap first-fit,size=100,granule=1,order=lifo
alloc A 50
alloc B 50
free A
free B
alloc C 100
expect ok
EOF
finish
