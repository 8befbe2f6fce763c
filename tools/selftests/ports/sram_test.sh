#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The example SRAM driver, on a board with two banks of 128K and a client that wants 24K buffers.
. "$(dirname "$0")/../tap.sh"

mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
dmesg --clear
check "the driver loads" insmod "$KHEAP_MODULES/Documentation/examples/sram/kheap_sram.ko"
check "it binds, and its buffers have the right memory" \
	insmod "$KHEAP_MODULES/tools/selftests/ports/module/sram_board.ko"
equal "two buffers fit between boundaries" 8 "$(</sys/module/sram_board/parameters/taken)"
equal "the rest is free" 65536 "$(</sys/bus/platform/devices/kheap-sram.0/free_bytes)"
matches "the heap has the device's name, and only its banks' size" '^size +262144$' \
	"$(</proc/kheap/heap/kheap-sram.0/stats)"
map=$(</sys/kernel/debug/kheap-sram.0)
matches "the map shows what lies below the banks as a gap" '^0x0{16}-0x[0-9a-f]+ [0-9]+ gap$' "$map"
matches "and adds up" '^total 262144, used 196608, free 65536$' "$map"
check "the board goes" rmmod sram_board kheap_sram
check "and so does its heap" test ! -e /proc/kheap/heap/kheap-sram.0
lacks "nothing leaked" 'kheap: heap' dmesg
finish
