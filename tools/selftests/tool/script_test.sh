#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The script language: its rows, its heaps, its names and its exit statuses.
. "$(dirname "$0")/../tap.sh"
examples=$top/Documentation/examples
cd "$scratch" || exit
set -o pipefail

# rows FILTER [OPTION]...: runs standard input, and gives FILTER's results on one line
rows() {
	kheap run --json "${@:2}" | jq -acs "map($1)"
}

prints "each step has a row with the promised fields" \
	'[[1,"heap",true],[3,"alloc",true,"A",0,16],[4,"realloc",true,"A",0,24],[5,"write",true,"A"],[6,"read",true,"A","lo b"],[7,"alloc",false,"B","ENOSPC"],[8,"stats",true,1,40,1,40],[9,"check",true]]' \
	rows '[.line, .op, .ok, .name, .offset, (select(.op != "stats").granted), .value, .error,
		.live_blocks, .free_bytes, .holes, .largest_hole | values]' <<'EOF'
heap first-fit,size=64   # a comment

alloc A 10
realloc A 20
write A 0 Hello buddy
read A 3 4
alloc B 18446744073709551615
stats
check
EOF

check "refusals, names and text" kheap run <<'EOF'
heap first-fit, size=4K granule=1
alloc A 0
expect refused EINVAL
free A
expect refused ENOENT
free nobody
expect refused ENOENT
alloc A 10 align=4294967296
expect refused EINVAL
alloc A 10 policy=best-fit
expect refused EINVAL
alloc A 10
alloc A 10
expect refused EEXIST
expect live_blocks 1
free a
expect ok
free A
expect refused ESTALE
alloc A 20
alloc a 20 align=64
expect block A 20@0
expect block a 20@64
write A 0 C# is not C   # but this is a comment
read A 0 11
expect value "C# is not C"
write A 0 "a #\x41\0\"b"
read A 2 2
expect value "#A"
read A 6 1
expect value b
read A 1 18446744073709551615
expect refused ERANGE
holes 10
expect refused EBUSY
heap best-fit,size=64
free A
expect refused ENOENT
holes 10
expect refused EINVAL
holes 32 32
expect refused ENOSPC
holes 8 18446744073709551608
expect refused ENOSPC
holes 24, 32
expect free 24@0 32@32
expect holes >= 2
expect holes != 3
EOF

run kheap run --json <<'EOF'
alloc A 10
expect refused
expect block A 11@0
expect block B 10@0
expect free 1@1
expect holes < 1
expect value x
free B
expect ok
expect refused ESTALE
EOF
matches "each wrong expectation fails, and the script goes on" \
	'^1 kheap: standard input:2: .*\(8 in all\)' "$status $err"

run kheap run <<<$'alloc A 1\nheap buddy,colour=red\nalloc B 1'
matches "a bad description stops the script" "^2 kheap: standard input:2: .*colour" "$status $err"

prints "--heap with no size keeps the script's size and granule" '[803,101,602,1104]' \
	rows 'select(.op == "alloc").offset' --heap best-fit <"$examples/fits.kheap"
prints "--heap with a size replaces the whole line" '[4096,8]' \
	rows '.granted // .size' --heap best-fit,size=4K <<<$'heap buddy,size=1K,granule=1\nalloc A 1'
prints "--heap takes spaces, as the heap line does" '["best-fit,size=4096,granule=2"]' \
	rows .description --heap 'best-fit size = 4K, granule=2,' <<<'heap buddy,size=1K'
refuses "a file in place of the description is not waited for" "takes POLICY" \
	kheap run --heap "$examples/fits.kheap"
prints "prompts, commas and no-break spaces, as copied from a page" '["A","P0","A","A","a\u00a0b"]' \
	rows 'select(.ok and .op != "write") | .value // .name' < <(
		printf '%b\n' 'kheap> alloc A, 10' 'allocator>RQ P0 5' 'free\xc2\xa0A\xc2\xa0' 'alloc A 9' \
			'write P0 0 "a\xc2\xa0b"' 'read P0 0 4')
prints "poke finds where compaction left a block that is then freed" '[0]' \
	rows 'select(.op == "poke").offset' <<<$'alloc A 8\nalloc B 8\nfree A\ncompact\nfree B\npoke B 0 x'
prints "--bare allows a heap beyond the region, with exact offsets" '[0,1099511627777]' \
	rows '.offset | values' --bare <<<$'heap first-fit,size=2T,granule=1\nalloc A 0x10000000001\nalloc B 1'

prints "any bytes in a name or a block give valid JSON" '[[65533,34,92],[65533,34,92],[0,65533]]' \
	rows '.value // .name | explode' < <(printf 'alloc \xff"\\ 4\nwrite \xff"\\ 1 \xfe\nread \xff"\\ 0 2\n')

prints "--explain gives the textbook's search" \
	'[["round 212","consider 100","consider 500","choose 500","split 500"]]' \
	rows 'select(.name == "A").events | map("\(.event) \(.size)")' --explain <"$examples/fits.kheap"
run kheap run --explain "$examples/buddy.kheap"
matches "--explain shows rounding" "^    round 100K up to 128K" "$out"
matches "--explain shows merges" "^    merge 512K and 512K into 1M at 0" "$out"

prints "a refusal says which kind it is" \
	'["too little is free","rounding","fragmented","alignment"]' \
	rows '.why | values | split(":")[0]' <<'EOF'
heap buddy,size=96
alloc A 97
alloc A 65
heap first-fit,size=100,granule=1
holes 2 20
alloc A 21
alloc A 10 align=16
EOF

coproc driven { kheap run --json; }
echo 'alloc A 1' >&"${driven[1]}"
read -r -t 60 answer <&"${driven[0]}"
matches "a program on the other end of two pipes gets each answer at once" '"offset":0' "$answer"
echo quit >&"${driven[1]}"
wait
finish
