#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A first lab with only echo and cat: the control file, and the files that show its work.
. "$(dirname "$0")/../tap.sh"
cd /proc/kheap || exit

# Gives the result of a command, after "error: " if the write failed.
control() {
	echo "$*" >control 2>/dev/null || printf 'error: '
	echo "$(<control)"
}

equal "only root has the device and the control file" $'600\n600' "$(stat -c %a /dev/kheap control)"
matches "the region" '^size +67108864' "$(<region)"
matches "the policies" '^best-fit +the smallest' "$(<policies)"
matches "the default heap has an eighth" ' default +named .* buddy,size=(8M|8388608)' "$(<heaps)"

equal "create" "created lab" "$(control create lab buddy,size=64)"
read -r _ handle placed <<<"$(control alloc lab 10)"
equal "alloc" "offset 0 granted 16" "$placed"
equal "the map" $'offset\tsize\tasked\tkind\n0\t16\t10\tblock\n16\t16\t0\thole\n32\t32\t0\thole' \
	"$(<heap/lab/map)"
equal "holes by size" $'size\tholes\tbytes\n8\t0\t0\n16\t1\t16\n32\t1\t32\n64\t0\t0' \
	"$(<heap/lab/holes)"
matches "the handles" "^$handle	0	16	10\$" "$(<heap/lab/handles)"
equal "the map, a byte at a time" "$(<heap/lab/map)" "$(dd bs=1 status=none <heap/lab/map)"

before=$(<heap/lab/map)
while IFS='|' read -r command message; do
	matches "refused: $command" "^error: .*$message" "$(control "$command")"
done <<'EOF'
alloc lab 0|invalid
alloc lab 40|rounding
alloc lab 18446744073709551615|full
alloc lab 18446744073709551616|not a size
alloc lab -1|not a size
alloc nowhere 1|does not exist
free lab 0|bad_block
free lab x|not a .*handle
create lab buddy|lab
create ../up buddy|name
create other buddy,size=x|size=x
drop lab 0|no such block
collect lab|reclaim=
alloc lab|commands:
|commands:
EOF
equal "refusals change nothing" "$before" "$(<heap/lab/map)"

equal "/proc and the ioctls give the same statistics" \
	"$(kheap stats --json lab | jq -r 'del(.heap, .failures) + (.failures | with_entries(.key |= "failed_" + .)) |
		to_entries[] | "\(.key) \(.value)"')" "$(tr -s ' ' <heap/lab/stats)"
equal "free" "freed $handle" "$(control free lab "$handle")"
matches "a second free" "^error: .*bad_block" "$(control free lab "$handle")"
matches "a drop of what was freed" "^error: .*was freed" "$(control drop lab "$handle")"

control create chain cluster,size=64,reclaim=mark-sweep >/dev/null
read -r _ handle _ <<<"$(control alloc chain 8 1)"
matches "a link from no slot" "^error: .*no such slot" "$(control link chain "$handle" 1 null)"
equal "drop" dropped "$(control drop chain "$handle")"
matches "a second drop" "^error: .*has no root" "$(control drop chain "$handle")"
matches "a heap that cannot compact" "^error: .*cannot move blocks" "$(control compact chain)"

equal "destroy" "destroyed lab" "$(control destroy lab)"
check "the heap's folder goes with it" test ! -e heap/lab
finish
