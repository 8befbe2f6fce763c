#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# First fit gives random constrained requests the addresses that drm_mm and gen_pool give.
. "$(dirname "$0")/../tap.sh"
module=$KHEAP_MODULES/tools/selftests/ports/module/rivals.ko

[[ -e $module ]] || skip_all "this kernel has no DRM"
modprobe -q drm
dmesg --clear
check "no request gets another answer" insmod "$module"
log=$(dmesg)
many='agrees on [0-9]{4,} addresses and [0-9]{3,} refusals'
matches "drm_mm's lowest and highest modes served many, and refused some" "drm_mm $many" "$log"
matches "so did gen_pool's first fit" "gen_pool $many" "$log"
rmmod rivals
finish
