#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tracepoints, as tracefs shows them.
. "$(dirname "$0")/../tap.sh"
. "$top/tools/selftests/trace/tracing.sh"

hold_tracepoints
: >$tracing/trace
echo 1 >$tracing/events/kheap/enable
kheap run >/dev/null <<'EOF'
heap buddy,size=1K
alloc A 100
alloc B 10 align=64
realloc B 200
alloc C 2000
free A
heap first-fit,size=1K
holes 16
EOF
echo 0 >$tracing/events/kheap/enable
release_tracepoints

prints "each heap and each request leaves one event" \
	'kheap_create: name= granule=8 atomic=0
kheap_alloc: offset=0 size=100 granted=128 align=0 reserved=0 low=0 high=0 boundary=0 top=0 exact=0
kheap_alloc: offset=128 size=10 granted=64 align=64 reserved=0 low=0 high=0 boundary=0 top=0 exact=0
kheap_realloc: old=128 offset=256 size=200 granted=256 old_size=10 old_granted=64 may_move=1
kheap_fail: size=2000 cause=full
kheap_free: offset=0 size=100 granted=128
kheap_create: name= granule=8 atomic=0
kheap_alloc: offset=16 size=1008 granted=1008 align=0 reserved=1 low=0 high=0 boundary=0 top=0 exact=0' \
	sed -n 's/ heap=[0-9]*//; s/.* kheap_/kheap_/p' $tracing/trace
finish
