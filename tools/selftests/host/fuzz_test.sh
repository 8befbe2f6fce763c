#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short seeded run of each libFuzzer target. `make fuzz` goes on for longer.
. "$(dirname "$0")/../tap.sh"

for source in "$top"/tools/selftests/fuzz/*_fuzz.c; do
	target=$(basename "$source" _fuzz.c)
	check "$target" "$top/tools/selftests/fuzz/run" "$target" -seed=1 -runs=5000 -verbosity=0
done

finish
