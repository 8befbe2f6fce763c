#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The map and the prompt, through a pipe and on a terminal.
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit
export COLUMNS=24 TERM=xterm XDG_STATE_HOME=$scratch
unset NO_COLOR

set -o pipefail

# after LINES COMMAND...: its output without the first LINES, or carriage returns
after() {
	"${@:2}" | tail -n "+$(($1 + 1))" | tr -d '\r'
}

on_terminal() {
	script -qec "$1" /dev/null
}

printf '%s\n' 'heap buddy,size=96' 'alloc A 30' 'alloc B 16' map >buddy.kheap
prints "buddy has a strip and a tree for each root" \
	'[B=]............[A=====]
0                     96
64 at 0
|- 32 at 0
|  |- 16 at 0: B
|  `- 16 at 16: hole
`- 32 at 32: hole
32 at 64: A (asked for 30)' after 4 kheap run buddy.kheap

prints "the smallest block is seen, and listed by name" \
	'#.......................
0                     1M
OFFSET     SIZE  HOLDS
     0        1  tiny
     1  1048575  hole' after 2 kheap run <<<$'alloc tiny 1\nmap'

{
	echo heap first-fit,size=2400
	printf 'alloc B%d 8\n' {0..199}
	printf 'free B%d\n' {100..199..2}
	printf 'map\nmap all\n'
} >crowd.kheap
run kheap run crowd.kheap
matches "a crowded heap is shaded" '^#{8}\+{8}\.{8}$' "$out"
matches "and is not listed" '^201 blocks and holes' "$out"
matches "unless that is asked for" '^ +1592 +8  B199$' "$out"

matches "a terminal gets colour" $'\e\\[0;30;46m' "$(on_terminal 'kheap run buddy.kheap')"
prints "but not with NO_COLOR" "$(kheap run buddy.kheap)" \
	after 0 on_terminal 'NO_COLOR=1 kheap run buddy.kheap'
matches "the strip fits the terminal" '^\.{33}.?$' \
	"$(unset COLUMNS && NO_COLOR=1 on_terminal 'stty cols 33; kheap map')"
prints "map as JSON" '{"offset":0,"size":8388608,"kind":"hole"}' kheap map --json

run on_terminal 'kheap run' <<<$'RQ P0 40 F\nnonsense\nSTAT\nX'
matches "the prompt outlives a mistake" '^0 .*no step .nonsense.*\[0:39\] Process P0' \
	"$status ${out//$'\n'/ }"
check "and keeps its history" grep -q STAT kheap_history
finish
