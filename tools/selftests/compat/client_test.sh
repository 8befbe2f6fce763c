#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 32-bit programs get from a 64-bit kernel what 64-bit programs do.
. "$(dirname "$0")/../tap.sh"

# The fifth byte of an ELF file is 1 for 32 bits.
passes_in_32_bits() {
	local magic

	read -rn5 magic <"$1"
	[[ $magic == $'\177ELF\1' ]] && "$1"
}

for program in "$top"/build/user/compat/selftests/*/*_test; do
	check "${program#*/compat/selftests/}" passes_in_32_bits "$program"
done
finish
