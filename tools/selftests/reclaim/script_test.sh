#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reclamation through scripts, the examples, the commands and /proc.
. "$(dirname "$0")/../tap.sh"
examples=$top/Documentation/examples
cd "$scratch" || exit
set -o pipefail

scenario() {
	"$examples/exhaustion.sh" | awk 'NR > 1 { $1 = $1; printf "%s%s", (NR > 2 ? "," : ""), $0 }'
}

reclaiming_rows() {
	kheap run --json | jq -cs 'map(select(.waiting or (.op | test("granted|compact|collect"))) |
		[.line, .op, .name, .waiting, .offset, .granted, .moved_bytes, .freed_blocks | values])'
}

cat "$examples"/{compaction,waiting,refcount,mark-sweep,conservative,dangling}.kheap >all.kheap
check "the example scripts hold" kheap run all.kheap
matches "the C example keeps its first tree" "sum is 247$" "$("$top/build/user/selftests/reclaim/trees")"
prints "one scenario, under each answer" \
	"fail refused: fragmented 0 0 0,compact at 600, on line 12 600 0 0,wait at 0, on line 13 0 0 1,collect at 400, on line 12 0 1 0" \
	scenario

prints "rows have the promised fields" \
	'[[5,"alloc","C",true],[6,"granted","C",30,70],[8,"compact",70],[10,"collect",1]]' \
	reclaiming_rows <<'EOF'
heap first-fit,size=100,granule=1,reclaim=mark-sweep,on-failure=wait+compact
alloc A 40
alloc B 30
# 30 are free.
alloc C 70
free A
free B
compact
drop C
collect
EOF

run kheap run <<'EOF'
heap first-fit,size=300,granule=1,on-failure=compact
holes 100 100
alloc A 150
EOF
matches "with no pins, none is blamed" 'blocks that cannot move keep compaction' "$out"

check "names, pins, the chain and misuse" kheap run <<'EOF'
heap first-fit,size=300,granule=1,on-failure=compact
holes 100 100
alloc A 150
expect refused pinned
compact
expect free 100@0 100@101
collect
expect refused EOPNOTSUPP

heap first-fit,size=300,granule=1,on-failure=collect+compact+wait
alloc A 100
alloc B 100
alloc C 100
drop A
drop C
alloc D 200
expect block D 200@100
alloc E 100
alloc E 100
expect refused EEXIST
free E
expect refused EAGAIN
cancel E
alloc F 100
expect waiters 1
drop B
expect block F 100@0

heap buddy,size=1K,reclaim=refcount
alloc A 8 pointers=1
alloc B 8
link A 1 B
expect refused ERANGE
link A 0 B
alias second B
drop B
drop B
expect refused EINVAL
drop second
follow third A 0
pin third
drop third
link A 0 null
expect live B
unpin B
expect freed B
link A 0 B
expect refused ESTALE
unpin A
expect refused EINVAL
alloc huge 8 pointers=2M
expect refused E2BIG
check

heap tlsf,size=1K,reclaim=conservative
alloc A 8 pointers=1
alloc B 8
link A 0 B
drop B
collect
expect live B
EOF

control() {
	echo "$*" >/proc/kheap/control 2>/dev/null
	read -r result </proc/kheap/control
}

refused_description() {
	control create bad "$1"
	matches "$1 is refused" "$2" "$result"
}

refused_description tlsf,on-failure=fail+wait "cannot be joined"
refused_description tlsf,on-failure=compact+ "expected one of"
refused_description tlsf,reclaim=manual,on-failure=collect "reclaim=manual"
refused_description tlsf,reclaim=conservative,on-failure=compact "cannot compact"
refused_description stack,on-failure=wait "frees in any order"
refused_description cluster,on-failure=compact "cluster cannot move blocks"

control create lab first-fit,size=64,reclaim=refcount
control alloc lab 32 1
read -r _ first _ <<<"$result"
second=$(kheap alloc --quiet --pointers 1 lab 32)
kheap link lab "$first" 0 "$first"
control link lab "$second" 0 "$second"
control drop lab "$first"
matches "/proc shows counts and pointers" "^$first	0	0	0	1	$first$" "$(</proc/kheap/heap/lab/objects)"
matches "/proc shows the leaked cycle" "^garbage_bytes +32$" "$(</proc/kheap/heap/lab/stats)"
refuses "a timeout" "no room came in time" kheap alloc --timeout 0.01 lab 8

kheap alloc --wait lab 24 >waited &
waiter=$!
until [[ $(</proc/kheap/heap/lab/waiters) == *sleeping ]] || ! kill -0 $waiter; do sleep 0.05; done
matches "/proc lists the waiter" "	$waiter	24	" "$(</proc/kheap/heap/lab/waiters)"
# The native kernel has no namespaces.
[[ ! -e /proc/self/ns/pid ]] || matches "but not its number, in another namespace" "	0	24	" \
	"$(unshare --pid --fork --mount-proc cat /proc/kheap/heap/lab/waiters)"
prints "kheap collect" "freed 1 block, 32 bytes" kheap collect lab
wait $waiter
matches "the collection served the waiter" "at offset 0 " "$(<waited)"
control compact lab
equal "compaction through /proc" "moved_blocks 1 moved_bytes 32" "$result"
kheap drop lab "$second"
control collect lab
equal "collection through /proc" "freed_blocks 1 freed_bytes 32" "$result"
prints "kheap compact" "moved 0 blocks, 0 bytes" kheap compact lab
control destroy lab

finish
