#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# What a trace of a heap says besides sizes, through the commands that rewrite a trace.
. "$(dirname "$0")/../tap.sh"
PATH=$top/build/user/bin:$PATH
cd "$scratch" || exit

cat >events.txt <<'EOF'
kheap_create: heap=3 name=card granule=4096 atomic=1
kheap_alloc: heap=3 offset=8192 size=10 granted=4096 align=0 reserved=1
kheap_alloc: heap=3 offset=0 size=20 granted=4096 align=8589934592 reserved=0
kheap_alloc: heap=3 offset=65536 size=30 granted=4096 align=0 reserved=1
kheap_realloc: heap=3 old=0 offset=0 size=40 granted=4096 old_size=20 old_granted=4096 may_move=0
kheap_fail: heap=3 size=9 cause=full
CPU:1 [LOST 12 EVENTS]
kheap_free: heap=3 offset=8192 size=10 granted=4096
EOF
header=$'1\n3\n5\n80'
whole="$header
granule=4096
atomic=1
refused=1
lost=12
a 0 10 at=8192
a 1 20 align=8589934592
a 2 30 at=65536
r 1 40 in-place
f 0"

prints "convert keeps all that the events say" "$whole" kheap convert events.txt
prints "and reads it back" "$whole" kheap convert - <<<"$whole"
prints "in any case, and with CRLF" "$whole" kheap convert - < <(printf '%s\r\n' "${whole^^}")
prints "--plain keeps only sizes" "$header"$'\na 0 10\na 1 20\na 2 30\nr 1 40\nf 0' \
	kheap convert --plain - <<<"$whole"
prints "a trace may start with a fact" $'1\n1\n1\n8\ngranule=4096\na 0 8 at=1048576' \
	kheap convert - <<<$'granule = 4K\na 0 8 at=1M'
prints "shrink keeps the granule, and the offset of the block that is left" \
	$'1\n1\n1\n1\ngranule=4096\na 0 1 at=65536' \
	kheap shrink events.txt -- sh -c '! grep -q at=65536 "$0"'

placed=$'1\n3\n3\n30
a 0 10 align=64 within=4096:1048576 boundary=65536 from=top exact
a 1 10
a 2 10 within=8:18446744073709551615'
prints "constraints may come in any order" "$placed" kheap convert - <<'EOF'
a 5 10 exact FROM=TOP boundary=64K within=4K:0x100000 align=64 # all of them
a 6 0 from=top
a 7 10
a 8 10 within=8:18446744073709551615
EOF
prints "and from events" "$placed" kheap convert - <<'EOF'
kheap_alloc: heap=3 offset=64 size=10 granted=16 align=64 reserved=0 low=4096 high=1048576 boundary=65536 top=1 exact=1
kheap_alloc: heap=3 offset=0 size=10 granted=16 align=0 reserved=0 low=0 high=0 boundary=0 top=0 exact=0
kheap_alloc: heap=3 offset=16 size=10 granted=16 align=0 reserved=0 low=8 high=0 boundary=0 top=0 exact=0
EOF
prints "shrink keeps a block's own constraints" $'1\n1\n1\n1\na 0 1 within=8:18446744073709551615' \
	kheap shrink - -- sh -c '! grep -q within=8: "$0"' <<<"$placed"

while IFS='|' read -r text error; do
	refuses "$error" "$error" kheap convert - < <(printf '%b\n' "$text")
done <<'EOF'
granule=12\na 0 1|:1: the granule 12 is not a power of two
a 0 1\ngranule=8|:2: granule= has to come before the operations
lost=1 refused=1\na 0 1|:1: lost= needs its own line
a 0 1 at=x|:1: the offset 'x'
a 0 1 at=0 align=8|:1: unexpected 'align=8'
a 0 1 within=8:8|:1: the window '8:8' is empty
a 0 1 within=8|:1: the window '8' is not two sizes
a 0 1 within=0:8 within=0:9|:1: unexpected 'within=0:9'
a 0 1 boundary=12|:1: the boundary 12 is not a power of two
a 0 1 from=side|:1: unexpected 'from=side'
a 0 1 in-place|:1: unexpected 'in-place'
EOF

finish
