#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tracepoints, as tracefs shows them.
. "$(dirname "$0")/../tap.sh"
tracing=/sys/kernel/tracing

[[ -d $tracing/events ]] || mount -t tracefs none $tracing
: >$tracing/trace
echo 1 >$tracing/events/kheap/enable
kheap run >/dev/null <<'EOF'
heap buddy,size=1K
alloc A 100
alloc B 10 align=64
realloc B 200
alloc C 2000
free A
EOF
echo 0 >$tracing/events/kheap/enable

equal "each request leaves one event" \
	'kheap_alloc: offset=0 size=100 granted=128
kheap_alloc: offset=128 size=10 granted=64
kheap_realloc: old=128 offset=256 size=200 granted=256
kheap_fail: size=2000 cause=full
kheap_free: offset=0' \
	"$(sed -n 's/ heap=[0-9]*//; s/ align=.*//; s/.* kheap_/kheap_/p' $tracing/trace)"
finish
