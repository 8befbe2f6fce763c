#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The ioctl ABI is what abi/pinned.txt says, for 64-bit and for 32-bit callers.
# Add a line there for what is new. To change a line is to break programs.
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tools/vm/arch/x86_64.sh
. "$top/tools/vm/arch/$HOSTTYPE.sh"

pinned=$top/tools/selftests/abi/pinned.txt
headers=("$top"/include/uapi/*.h)

# agrees COMPILER: with the "EXPRESSION == VALUE" lines on standard input.
agrees() {
	{
		printf '#include "%s"\n' stddef.h "${headers[@]}"
		sed 's/.*/_Static_assert(&, "&");/'
	} | "$1" -fsyntax-only -xc -
}

check "every number, size and offset is pinned" diff <(sed 's/ ==.*//' "$pinned" | sort) \
	<(awk -f "$top/tools/selftests/abi/names.awk" "${headers[@]}" | sort)
check "a 64-bit caller sees them" agrees gcc <"$pinned"
check "a 32-bit caller sees them" agrees "$compat_triplet-gcc" <"$pinned"
refuses "a wrong size is noticed" 'assertion failed' agrees gcc <<<'sizeof(struct kheap_io) == 24'
finish
