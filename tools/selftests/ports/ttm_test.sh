#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# TTM's core drives the example resource manager, beside its own range manager.
. "$(dirname "$0")/../tap.sh"
card=$KHEAP_MODULES/tools/selftests/ports/module/ttm_card.ko

[[ -e $card ]] || skip_all "this kernel has no TTM of Linux 6.12"
modprobe ttm
check "the manager loads" insmod "$KHEAP_MODULES/Documentation/examples/ttm/kheap_ttm.ko"
dmesg --clear
check "it refuses nothing that the range manager serves" insmod "$card"
log=$(dmesg)
matches "with room to spare, it refuses nothing at all" 'roomy: of 2000 .* refused 0 ' "$log"
matches "nor when TTM may evict, which it did" 'evicting: of 2000 .* refused 0 and evicted [1-9]' "$log"
matches "in a full card, both refuse the same buffers" \
	'mirrored: of 2000 .* refused ([1-9][0-9]*) and evicted 0; the range manager \1 ' "$log"
lacks "it leaks nothing" 'kheap: heap' dmesg
rmmod ttm_card kheap_ttm
finish
