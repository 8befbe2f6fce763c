#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs exhaustion.kheap under each answer to a failed request, and shows what became of X.
set -euo pipefail

answers=(fail compact wait collect)

row() {
	printf '%-11s %-21s %12s %10s %6s\n' "$@"
}

row on-failure X moved_bytes collected waits
for answer in "${answers[@]}"; do
	kheap run --json --heap "first-fit,on-failure=$answer" "$(dirname "$0")/exhaustion.kheap"
done | jq -rs '(map(select(.name == "X" and (.waiting | not)))) as $x | map(select(.op == "stats")) |
	[$ARGS.positional, $x, .] | transpose[] | [.[0],
		(.[1] | if .ok then "at \(.offset), on line \(.line)" else "refused: \(.cause)" end),
		(.[2] | .moved_bytes, .reclaimed_blocks, .waits)] | @tsv' --args "${answers[@]}" |
	while IFS=$'\t' read -ra cells; do row "${cells[@]}"; done
