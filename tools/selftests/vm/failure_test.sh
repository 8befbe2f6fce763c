#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whatever goes wrong ends in bounded time, with a status of its own and a log.
. "$(dirname "$0")/../tap.sh"
. "$(dirname "$0")/fixture.sh"

kept_log() {
	cat "${err##*the log is kept in }"
}

run guest sh -c "echo warning >$fault; echo survived"
equal "a warning is 121, though the command succeeds" "121 survived" "$status $out"
matches "its log is kept" 'WARNING: .*faulty.c' "$(kept_log)"

# User-Mode Linux has no oops: it panics at once.
if [[ $(guest --print-accel) != native ]]; then
	run guest sh -c "echo oops >$fault"
	equal "an oops is 122" 122 "$status"
	matches "its log is kept" 'NULL pointer dereference' "$(kept_log)"
fi

run guest sh -c "echo panic >$fault"
equal "a panic is 123" 123 "$status"
matches "its log is kept" 'Kernel panic.*as asked' "$(kept_log)"

run guest --timeout 10 sh -c "echo spin >$fault"
equal "a loop with interrupts off is 124" 124 "$status"
check "its log is kept" kept_log

run guest --module-args fault=unheard-of echo ran
equal "a refused insmod is 125, and the command does not run" 125 "$status$out"
matches "the module's own reason is shown" 'no such fault: unheard-of' "$err"
mkdir sealed
run guest --sealed sealed --module-args fault=unheard-of echo ran
equal "so it is in a sealed guest" 125 "$status$out"
matches "which also shows the reason" 'no such fault: unheard-of' "$err"

# A build tree that is the stock kernel's, but for half of its image.
make_truncated_tree() (
	. "$top/tools/vm/lib/common.sh"
	. "$vm/lib/packages.sh"
	. "$vm/lib/kernels.sh"
	select_kernel stock
	mkdir -p "$1/${kbuild_image%/*}"
	cp "$kernel_tree"/{.config,Module.symvers} "$1"
	echo "modules: ; \$(MAKE) -C $kernel_tree modules" >"$1/Makefile"
	head -c 4000000 "$kernel_image" >"$1/$kbuild_image"
)

make_truncated_tree tree
run "$kheap_vm" --kernel ./tree --timeout 10 true
matches "a truncated image does not boot, and says so" \
	'^12[45] .*(did not boot|timed out).*log is kept' "$status ${err##*$'\n'}"

refuses "an unknown kernel" "no kernel 'nonesuch': give a name" "$kheap_vm" --kernel nonesuch true
refuses "an unknown option" 'see kheap-vm --help' guest --nonesuch true
refuses "memory with no unit" 'like 512M' guest --memory 512 true
refuses "no CPUs" '--cpus' guest --cpus 0 true
refuses "two CPUs with --icount" 'one CPU' guest --icount --cpus 2 true

echo 'not C' >>"$checkout/module/faulty.c"
run guest echo ran
equal "a module that no longer compiles is 125, and its old build is not used" 125 "$status$out"
matches "the compiler's message is shown" 'faulty.c:.*error' "$err"

finish
