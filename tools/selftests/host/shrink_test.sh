#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# `kheap shrink` with a command as the judge, which needs no module.
. "$(dirname "$0")/../tap.sh"
PATH=$top/build/user/bin:$PATH
cd "$scratch" || exit
mkdir tmp
export TMPDIR=$scratch/tmp

kheap gen --ops 20000 --sizes uniform:1:5000 --reallocs 5 -o big.rep

# Fails with 1 once a block of 4242 bytes has been freed, and otherwise with 2 on a short trace.
judge='$1 == "a" { size[$2] = $3 } $1 == "f" && size[$2] == 4242 { found = 1 }
	END { exit found ? 1 : NR > 4 && NR < 50 ? 2 : 0 }'
run kheap shrink big.rep -- awk "$judge"
equal "only what matters is left" '0 1 1 2 4242 a 0 4242 f 0' "$status $(xargs <<<"$out")"
matches "it says how the trace fails" 'done after [0-9]+ tries; the command exits with 1' "$err"

run kheap shrink --tries 3 -o some.rep big.rep -- sh -c 'awk "$1" "$0"' {} "$judge"
matches "--tries" 'stopped early after 3 tries' "$err"
run awk "$judge" some.rep
equal "what it had by then still fails" 1 "$status"

run kheap shrink -o cut.rep big.rep -- \
	sh -c 'echo >>calls; [ "$(wc -l <calls)" != 4 ] || kill -INT $PPID; awk "$0" "$1"' "$judge"
equal "Ctrl-C stops it, with the best so far" '130 4 1' \
	"$status $(wc -l <calls) $(awk "$judge" cut.rep; echo $?)"
run kheap shrink -o never.rep big.rep -- sh -c 'kill -TERM $PPID'
equal "a signal before there is a result ends it" 143 "$status"
check "with no output" test ! -e never.rep
prints "no file is left behind" "" ls -A tmp

refuses "a trace that passes" 'does not fail' kheap shrink big.rep -- true
refuses "a command that always fails" 'even on an empty trace' kheap shrink big.rep -- false
refuses "no such command" 'absent' kheap shrink big.rep -- ./absent
refuses "no judge" 'say what fails' kheap shrink big.rep

finish
