#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --module loads the kernel's modules that the user's needs, and those that they need.
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit

# The folder's name picks the build folder, so a fixed one leaves no more than one behind.
folder=$top/build/tests/needs-ttm
mkdir -p "$folder" root
cat >"$folder/needs_ttm.c" <<'END'
#include <drm/ttm/ttm_resource.h>
#include <linux/module.h>

static void *needed __used = ttm_resource_manager_init;

MODULE_DESCRIPTION("It needs ttm, which needs drm");
MODULE_LICENSE("GPL");
END

run "$top/tools/vm/kheap-vm" --module "$folder" --sealed root cat /proc/modules </dev/null
equal "it loads, even in a guest that has no /lib/modules" 0 "$status$( ((status == 0)) || echo "$err")"
matches "after ttm" '^ttm [0-9]+ 1 submission,' "$out"
matches "which comes after drm" '^drm [0-9]+ 1 ttm,' "$out"
finish
