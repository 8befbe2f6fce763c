#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
. "$(dirname "$0")/../tap.sh"
PATH=$top/build/user/bin:$PATH
cd "$scratch" || exit
set -o pipefail

kheap gen -n 500 --seed 7 -o seven.rep
prints "a seed gives one trace" "$(<seven.rep)" kheap gen -n 500 --seed 7
run kheap gen -n 500
check "and another seed another" test "$status" = 0 -a "$out" != "$(<seven.rep)"
kheap gen --ops 1001 --reallocs 50 >sound.rep
prints "--ops is exact" 1001 grep -c '^[arf]' sound.rep
check "--reallocs" grep -q '^r' sound.rep
check "every operation is on a live block" cmp sound.rep <(kheap convert sound.rep)
prints "a fixed lifetime frees the oldest" $'1\n3\n5\n18\na 0 9\na 1 9\nf 0\na 2 9\nf 1' \
	kheap gen --ops 5 --sizes 9 --lifetimes 2

sizes_are() {
	kheap gen --sizes "$1" | awk -v low="$2" -v high="$3" -v mean="$4" '
		$1 == "a" { n++; sum += $3; if ($3 < low || $3 > high) outside++ }
		END { print sum / n; exit outside || sum / n < 0.97 * mean || sum / n > 1.03 * mean }'
}

while read -r distribution low high mean; do
	check "$distribution has its range and mean" sizes_are "$distribution" "$low" "$high" "$mean"
done <<'EOF'
4K 4096 4096 4096
choice:10:10:70 10 70 30
uniform:1:4 1 4 2.5
log:10:1000 10 1000 215
pareto:100:1000 100 1000 255
exp:3 1 1000 3
normal:500:20 350 650 500
EOF

# Live blocks after each fifth of the trace, in thousands.
outline() {
	kheap gen --shape "$1" --lifetimes 10 --ops 40000 | awk '
		NR > 4 { live += ($1 == "a") - ($1 == "f") }
		NR > 4 && (NR - 4) % 8000 == 0 { print int(live / 1000 + 0.5) }' | xargs
}

prints steady '0 0 0 0 0' outline steady
prints ramp '1 2 3 5 6' outline ramp
prints peak '3 5 5 3 0' outline peak
prints plateau '4 4 4 4 0' outline plateau

refuses "an unknown distribution" "no distribution 'zipf'" kheap gen --sizes zipf:2
refuses "too few parameters" 'should be uniform:LOW:HIGH' kheap gen --sizes uniform:5
refuses "a range backwards" 'LOW above HIGH' kheap gen --sizes log:9:2
refuses "a size of 0" 'not from 1' kheap gen --sizes 0
refuses "an unknown shape" "no shape 'saw'" kheap gen --shape saw
refuses "too many operations" 'limit is 100000000' kheap gen --ops 100000001

finish
