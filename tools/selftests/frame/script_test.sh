#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run-time storage through scripts: the three strategies, scope, refusals and drawings.
. "$(dirname "$0")/../tap.sh"
examples=$top/Documentation/examples
here=$top/tools/selftests/frame

# rows FILTER [OPTION]...: runs standard input, and gives FILTER's results on one line
rows() {
	kheap run --json "${@:2}" 2>/dev/null | jq -cs "map($1)"
}

# example NAME POLICY: the example without its own heap
example() {
	echo "heap $2,size=1K"
	grep -v '^heap' "$examples/$1.kheap"
}

cat "$examples"/{factorial,quicksort,scope,counter,closure,activities,roots}.kheap >"$scratch/all"
run kheap run "$scratch/all"
equal "the examples meet their expectations, with no refusal" "0 " "$status $(grep refused <<<"$out")"
matches "the tree has each call under its caller" '^     \|  `- quicksort\(2, 3\)$' "$out"
matches "the drawing follows the access link" '136 \| access link +32 -> main#1$' "$out"
matches "a call shows SP and top" '^    entry +SP 40 -> 96, top 104 -> 112$' "$out"
matches "the map names records" '48 +168 +unused$' "$out"

equal "only static storage keeps a local" '[1,2,3,1,1,1,1,1,1]' \
	"$(for heap in static stack first-fit; do example counter $heap; done |
		rows 'select(.op == "return").value')"
equal "each strategy refuses what it cannot do" '["EBUSY","EXDEV","EPERM"]' \
	"$({
		example factorial static | sed '/frames/,$d' | head -n -3
		example closure stack | sed '/set a/,$d'
		example activities stack | sed '/expect ok/,$d'
	} | rows '.error | values')"
equal "static closures share one record, and static activities end in any order" '[21,22]' \
	"$({ example closure static && example activities static; } |
		rows 'select(.op != "expect") | .error // select(.op == "return" and .name == "next").value')"
equal "a script needs no heap line" '[[250,1,"access"],[125,1,"control"]]' \
	"$(grep -v '^heap' "$examples/scope.kheap" |
		rows 'select(.op == "get") | [.value, .hops, .link]' --heap static)"

check "calls and refusals under each strategy" kheap run <(
	for heap in static stack stack,poison=on first-fit buddy zones,granule=32; do
		echo "heap $heap,size=64K"
		cat "$here/anywhere.kheap"
	done
)
check "arrays, seals, marks and overflow" kheap run "$here/storage.kheap"
check "roots, and records that are kept" kheap run "$here/lifetimes.kheap"

equal "a stack names what is on top" '["block B","block B","the record of f#1","block C"]' \
	"$(rows '.why | values | capture("(: |and )(?<top>[^,]*) is on top").top' --heap stack <<'EOF'
proc f
alloc A 8
alloc B 8
free A
realloc A 64
call f
free B
alloc C 8
return
EOF
)"

equal "a scope line holds for one program, before its heap line or after" '["control","access"]' \
	"$(printf '%s\n' 'scope dynamic' {,}{'heap stack','proc f locals=x','call f','get x'} |
		rows '.link | values')"

run kheap run --heap stack <(
	echo 'proc f'
	yes 'call f' | head -500
	printf '%s\n' frames tree
)
matches "a deep stack is drawn by its ends" ': 493 more records' "$out"
matches "and so is its tree" '484 more, down to depth 500' "$out"
finish
