#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run-time storage through scripts: the three strategies, scope, refusals and drawings.
. "$(dirname "$0")/../tap.sh"
examples=$top/Documentation/examples
here=$top/tools/selftests/frame

# found REGEX: the first group of each line of $out that matches
found() {
	local line list=()

	while IFS= read -r line; do
		[[ ! $line =~ $1 ]] || list+=("${BASH_REMATCH[1]}")
	done <<<"$out"
	echo "${list[*]}"
}

# example NAME: its steps, with its heap line made a comment
example() {
	local text

	text=$(<"$examples/$1.kheap")
	echo "${text/$'\n'heap/$'\n'#}"
}

run kheap run <(cat "$examples"/{factorial,quicksort,scope,counter,closure,activities,roots}.kheap)
equal "the examples meet their expectations, with no refusal" "0 " "$status $(found '(refused.*)')"
matches "the tree has each call under its caller" '^     \|  `- quicksort\(2, 3\)$' "$out"
equal "the drawing follows access links" main#1 "$(found '136 \| access link +32 -> (main.*)')"
equal "a call shows SP and top" '104 -> 112' "$(found '^    entry +SP 40 -> 96, top (.*)')"
equal "the map names records" unused "$(found '^ +48 +168 +(.*)')"

# An example expects the answers of its own heap, so on the others the status is 1.
run kheap run <(for heap in static stack first-fit; do
	echo "heap $heap,size=1K"
	example counter
done)
equal "only static storage keeps a local" '1 1 2 3 1 1 1 1 1 1' "$status $(found 'returns ([0-9]+)')"

run kheap run --heap static <(example factorial)
equal "static storage refuses recursion" 'fact fact' "$(found 'EBUSY.*no recursion: (\w+)')"
run kheap run <(echo heap static,size=1K && example closure &&
	echo heap static,size=1K && example activities)
equal "static closures share one record, and static activities end in any order" '1 21 22 ' \
	"$status $(found 'next#. returns ([0-9]+)') $(found '(refused.*)')"

run kheap run <<EOF
heap stack,size=1K
$(example closure)
heap stack,size=1K
$(example activities)
heap stack,size=1K
proc f
alloc A 8
alloc B 8
free A
realloc A 64
call f
free B
alloc C 8
return
heap stack,size=8K
proc f
$(printf 'call f\n%.0s' {1..50})
frames
tree
EOF
matches "a stack refuses to return a closure" 'EXDEV.*next in counter#2 needs its record' "$out"
equal "a stack names what is on top" 'consume#2 B B f#1 C' "$(found 'EPERM.* ([^ ]+) is on top')"
equal "a deep stack and its tree are drawn in part" '1 43 34' "$status $(found '([0-9]+) more')"

gets() (
	set -o pipefail
	kheap run --json | jq -cs 'map(select(.op == "get") | [.value, .hops, .link])'
)

prints "a script needs no heap line, and a scope line holds for one program" \
	'[[250,1,"access"],[125,1,"control"],[0,0,"access"],[0,0,"control"]]' \
	gets <<EOF
$(example scope)
heap stack,size=1K
proc f locals=x
call f
get x
scope dynamic
heap static,size=1K
proc f locals=x
call f
get x
EOF

check "calls and refusals under each strategy" kheap run <(
	for heap in static stack,poison=on first-fit; do
		printf '%s\n' "heap $heap,size=4K" "$(<"$here/anywhere.kheap")"
	done
)
check "arrays, seals, marks and overflow" kheap run "$here/storage.kheap"
check "roots, and records that are kept" kheap run "$here/lifetimes.kheap"
finish
