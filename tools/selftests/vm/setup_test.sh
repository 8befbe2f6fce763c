#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Makefile, the cache and the search for missing packages.
# shellcheck disable=SC2016
. "$(dirname "$0")/../tap.sh"
. "$(dirname "$0")/fixture.sh"

# with_library SCRIPT: in a shell that has kheap-vm's functions.
with_library() {
	bash -c '. "$0/common.sh"; . "$0/packages.sh"; . "$0/kernels.sh"; '"$1" "$checkout/tools/vm/lib"
}

refuses "make with no headers names the remedy" 'apt install linux-headers' \
	make -C "$checkout" KDIR=/nonexistent

tree=$(with_library 'select_kernel stock; echo "$kernel_tree"')
check "make builds against KDIR" make -C "$checkout" KDIR="$tree" CONFIG_DEBUG_INFO_BTF_MODULES=
check "and leaves kheap.ko at the top" test -s "$checkout/kheap.ko"

matches "make help lists a fragment's target" 'make stress +Stress' "$(make -C "$checkout" help)"

build_twice_at_once() {
	guest --build-only &
	guest --build-only && wait $!
}

check "two first builds can run at once, beside a plain make's files" build_twice_at_once
run guest --build-only
equal "with nothing changed, nothing is built" 0 "$status$out$err"

equal "only absent packages are missing" kheap-nonesuch \
	"$(with_library 'missing_among bash kheap-nonesuch awk')"

export KHEAP_CACHE=$scratch/cache
run with_library 'fill() { echo one >>log; kill -9 $BASHPID; }; cached item fill'
run with_library 'fill() { echo two >>log; false; echo ignored >>log; }; cached item fill'
run with_library 'fill() { echo three >>log; }; cached item fill; cached item fill'
equal "a cache entry is made again after a kill or a failure, and then kept" \
	"one two three" "$(xargs <cache/item/log)"

finish
