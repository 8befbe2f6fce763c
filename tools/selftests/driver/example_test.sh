#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The example driver loads, shows its heap to root, and leaves nothing behind.
. "$(dirname "$0")/../tap.sh"

check "it loads" insmod "$KHEAP_MODULES/Documentation/examples/driver/kheap_example.ko"
matches "its heap is a driver's" 'example +driver' "$(</proc/kheap/heaps)"
map=$(</proc/kheap/heap/example/map)
matches "the firmware's range is reserved" $'^0\t65536\t65536\tblock' "$map"
matches "the ring is aligned" $'^1048576\t16384\t16384\tblock' "$map"
matches "the interrupt freed the command" '^frees +1$' "$(</proc/kheap/heap/example/stats)"
refuses "userspace cannot use its heap" driver kheap destroy example
echo destroy example 2>/dev/null >/proc/kheap/control
matches "nor can the control file" 'belongs to a driver' "$(</proc/kheap/control)"
refuses "kheap stays while the driver needs it" 'in use' rmmod kheap
dmesg --clear
check "it unloads" rmmod kheap_example
lacks "it leaks nothing" 'kheap: heap' dmesg
check "its folder has gone" test ! -e /proc/kheap/heap/example
finish
