#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# With size=0 the module takes no memory, and still serves those who bring their own ranges.
. "$(dirname "$0")/../tap.sh"

rmmod kheap
check "it loads" insmod "$KHEAP_MODULES/kheap.ko" size=0
check "it has no default heap" test ! -e /proc/kheap/heap/default
matches "the region is empty" '^size +0$' "$(</proc/kheap/region)"
refuses "a heap that needs bytes is refused" 'there is no region' kheap create lab buddy,size=4K
matches "a trace can be replayed" '"failed":0' "$(kheap compare --json --policy tlsf - <<<'a 0 1M')"
check "a driver's own range works" \
	insmod "$KHEAP_MODULES/Documentation/examples/driver/kheap_example.ko"
check "both unload" rmmod kheap_example kheap
finish
