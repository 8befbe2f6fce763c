#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Constraints in scripts, in --explain, on the command line and in the replay of a trace.
. "$(dirname "$0")/common.sh"

kheap run --json >rows <<'EOF'
heap first-fit,size=1K
alloc A 100 from=top
alloc B 100 WITHIN=200:0x200 boundary=256 align=16
alloc C 8 within=256:360
alloc D 8 within=0:0
alloc E 300 boundary=256
heap buddy,size=1K
alloc F 520 exact
heap stack,size=1K
alloc G 8 from=top
EOF
capture jq -r 'select(.op == "alloc") | "\(.name) \(.offset // .cause) \(.granted // .why)"' rows
equal "a script's words place a block, or say what was in the way" "0 A 920 104
B 256 104
C window window: a hole of 560 bytes is large enough, but there is no room within the window
D invalid the window is empty: its end must be above its start
E invalid 300 bytes cannot lie between boundaries that are 256 apart
F 0 520
G invalid this heap's policy does not take from=top" "$said"

capture kheap run --explain <<'EOF'
heap first-fit,size=1K,granule=1,index=list
holes 100 200 300
alloc A 80 within=50:1K boundary=128
EOF
like "--explain tells why a hole that is large enough will not do" \
	'window from 50 to 1K.*hole of 100 at 0: large enough, but too little.*choose the hole of 200' \
	"$said"

capture kheap run <<<'alloc A 8 within=8'
like "a window has two ends" "^2 .*within '8' is not two sizes" "$said"
capture kheap alloc --json --within 1M:2M --from top --boundary 1M --exact 24
like "the command takes the same constraints" '"offset":2097128,"granted":24' "$said"

printf '%s\n' 'a 0 4K' 'a 1 4K within=1M:2M' 'a 2 1K from=top' 'r 1 8K' >window.rep
capture kheap advise --policy first-fit --probes 0 --step 1K window.rep
like "advice makes room for a window" \
	'^0 .*each window keeps its distance.*Smallest: first-fit,size=1033K$' "$said"
capture kheap advise --policy first-fit - <<<$'a 0 8 within=0:8\na 1 8 within=0:8'
like "and says when no size would" '^1 .*no room within its window' "$said"
capture kheap advise --policy cluster window.rep
like "or when the policy takes no window" '^1 .*does not allow such a request' "$said"
finish
