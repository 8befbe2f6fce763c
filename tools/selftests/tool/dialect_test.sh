#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Silberschatz's and OSTEP's notations, as students have them.
. "$(dirname "$0")/../tap.sh"
example=$top/Documentation/examples/silberschatz.txt

set -o pipefail

# returned COMMAND [ARGUMENT]...: the address that each allocation gave
returned() {
	kheap "$1" --json "${@:2}" | jq -cs 'map(.address | values)'
}

requests() {
	kheap ostep "$@" | grep -o '^[+-][0-9]*' | paste -sd' '
}

addresses() {
	kheap run "$@" | grep -i ^Addresses
}

layout='Addresses [0:199999] Unused
Addresses [200000:249999] Process shell
Addresses [250000:649999] Process browser
Addresses [650000:664999] Process calculator
Addresses [665000:669999] Unused
Addresses [670000:769999] Process mail
Addresses [770000:784999] Process player
Addresses [785000:1048575] Unused'

prints "RQ takes each request's own fit" "$layout" addresses "$example"
prints "case, tabs, CRLF, a BOM, blank lines and gzip change nothing" "$layout" \
	addresses < <(sed 's/.*/\L&\r\n\r/; s/ /\t /g; 1s/^/\xef\xbb\xbf/' "$example" | gzip)
prints "RQ implies a list and single bytes, in a --heap" \
	$'Addresses [0:2] Process P\nAddresses [3:99] Unused' \
	addresses --heap worst-fit,size=100 <<<$'RQ P 3 B\nSTAT'
prints "and in a heap line" $'Addresses [0:2] Process P\nAddresses [3:103] Unused' \
	addresses <<<$'heap best-fit,size=104\nRQ P 3 W\nSTAT\nX\nnonsense'
matches "an RQ file runs on buddy" '\[0:127\] Process P' \
	"$(addresses --heap buddy <<<$'RQ P 100 W\nSTAT')"
matches "C is the compact step" '"op":"compact"' "$(kheap run --json <<<C)"

prints "an OSTEP list runs in place of a file" '[1000,1010,1000]' \
	returned run --heap first-fit +10,+10,-0,+5

run kheap ostep -S 100 -b 1000 -H 4 -a 4 -A +3,-0,+5,-1,+8,-7 -c
matches "a header comes before the address" 'ptr\[0\] = Alloc\(3\) returned 1004 .*searched 1 ' "$out"
matches "sizes are rounded, and best fit searches all" 'ptr\[2\] = Alloc\(8\) returned 1012 .*searched 3 ' "$out"
matches "holes are not merged by default" \
	'Size 3 \]: \[ addr:1000 sz:8 \]\[ addr:1008 sz:12 \]\[ addr:1020 sz:80 \]' "$out"
matches "a bad free is a result" '^0 .*no block is named ptr\[7\]' "$status ${out//$'\n'/ }"

prints "the list's order decides first fit" '[0,10,20,10]' \
	returned ostep -b 0 -p First Fit -l INSERT-FRONT +10,+10,+10,-0,-1,+5
prints "a seed gives the homework's requests" '+3 -0 +5 -1 +8 -2 +8 -3 +2 +7' \
	requests -n 10 -H 0 -p BEST -s 0
prints "of which one that was refused is never freed" '+39 +43 +5 +59 +17 -1 -0 +11 +61 +52 +5 -5' \
	requests -n 12 -s 3 -r 70 -P 70
matches "-C merges" 'Size 1 \]: \[ addr:1000 sz:100 \]' "$(kheap ostep -C +10, +10,-0,-1)"

run kheap quiz --seed 3 --key buddy
matches "a quiz's key comes from the module" '^alloc C 122 +128 bytes at 384' "$out"
run kheap quiz --key
equal "the key has all four fits" "0 4" "$status $(grep -c '^heap .*-fit' <<<"$out")"
finish
