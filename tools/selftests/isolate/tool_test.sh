#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool names the limit that a user has reached, and the remedy. A user cannot stop a driver.
. "$(dirname "$0")/../tap.sh"

student() {
	setpriv --reuid 1001 --regid 1001 --clear-groups "$scratch/kheap" "$@"
}

cp "$(command -v kheap)" "$scratch"
chmod 755 "$scratch"
chmod 666 /dev/kheap
student_trace=$scratch/many.rep
"$scratch/kheap" gen --ops 2000 >"$student_trace"

refuses "the region" 'user_region=16777216: ask for a smaller size=' \
	student create big tlsf,size=17M
student create example tlsf,size=4K >/dev/null
check "a driver loads, though a user has its heap's name" \
	insmod "$KHEAP_MODULES/Documentation/examples/driver/kheap_example.ko"
matches "and the log says so" "a user has a heap named 'example'" "$(dmesg)"
rmmod kheap_example
student destroy example
echo 0 >/sys/module/kheap/parameters/user_blocks
refuses "a replay blames the limit, and not the policy" 'replay the trace: .* limit on blocks' \
	student compare --policy tlsf "$student_trace"
echo 64 >/sys/module/kheap/parameters/user_blocks
equal "a limit reads back" 64 "$(</sys/module/kheap/parameters/user_blocks)"
echo 0 >/sys/module/kheap/parameters/user_waiters
matches "waiters" '"EDQUOT".*limit on waiting requests' \
	"$(student run --json <<<$'heap first-fit,size=8,on-failure=wait\nalloc A 8\nalloc B 8')"
finish
