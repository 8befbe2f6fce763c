#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs exhaustion.kheap under each answer to a failed request, and shows what became of X.
set -euo pipefail

row() {
	printf '%-11s %-25s %12s %10s %6s\n' "$@"
}

row on-failure X moved_bytes collected waits
for answer in fail compact wait collect; do
	kheap run --json --heap "first-fit,on-failure=$answer" "$(dirname "$0")/exhaustion.kheap" |
		jq -rs '(map(select(.name == "X")) | last) as $x | last | [
			if $x.ok then "at \($x.offset), on line \($x.line)" else "refused: \($x.cause)" end,
			.moved_bytes, .reclaimed_blocks, .waits] | @tsv' |
		{ IFS=$'\t' read -ra cells && row "$answer" "${cells[@]}"; }
done
