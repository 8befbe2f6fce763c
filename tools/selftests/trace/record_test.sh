#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# Recording through tracefs.
. "$(dirname "$0")/common.sh"
. "$top/tools/selftests/trace/tracing.sh"
hold_tracepoints

capture kheap record --heap default --buffer 64K -o heap.rep -- sh -c '
	echo "alloc private 77" | kheap run >/dev/null
	kheap free "$(kheap alloc --quiet --align 64 100)"
	exit 5'
load heap.rep
like "--heap records that heap alone" '^5 1.1.2.100.a 0 100 align=64.f 0$' "${said%% *} $text"
capture kheap record --heap absent true
like "no such heap" "^1 .*no heap 'absent'" "$said"

capture kheap record --heap absent --new true
like "none is made" "^1 .*no heap 'absent' was made" "$said"

# The heap has [ 4K ][ 4K ] hole [ 8K ] hole [ 4K ][ 4K ], and the first and last then change.
kheap create old first-fit,size=1M,granule=1K >/dev/null
mapfile -t blocks < <(for size in 4K 4K 24K 8K 100K 4K 4K; do
	kheap alloc --quiet old $size
done)
kheap free old "${blocks[2]}"
kheap free old "${blocks[4]}"
check "a heap that is in use can be recorded" kheap record --heap old --buffer 64K -o old.rep -- \
	sh -c 'kheap free old $0; kheap realloc old $1 5000; kheap alloc old 2M
	kheap alloc old 10' "${blocks[0]}" "${blocks[6]}"
prints "with its granule, and old blocks asked for so as to explain their places" \
	'granule=1024
inherited=5
refused=1
a 0 4096 at=143360
a 1 4096
a 2 4096
a 3 8192 align=32768
a 4 4096
f 1
r 4 5000
a 5 10' tail -n +5 old.rep
kheap destroy old

# A pipe stands in for the map, so that the heap changes after the events start and before the
# map is read: the map has a new block in an old one's place, and another new one on top.
kheap create busy first-fit,size=1M >/dev/null
mapfile -t blocks < <(for size in 4K 8K 4K; do kheap alloc --quiet busy $size; done)
map=/proc/kheap/heap/busy/map
mkfifo pipe
: >map
mount --bind $map map
mount --bind pipe $map
{
	{ kheap free busy "${blocks[1]}" && kheap alloc busy 2K && kheap alloc busy 16K; } >/dev/null
	cat map
} >pipe &
check "a heap that changes as its map is read" \
	kheap record --heap busy --buffer 64K -o busy.rep true
kill $! 2>/dev/null
wait
umount $map map
kheap destroy busy
prints "has each block once" 'inherited=3
a 0 4096
a 1 8192
a 2 4096
f 1
a 3 2048
a 4 16384' tail -n +5 busy.rep

capture kheap record --heap twice --new --buffer 64K -o twice.rep -- sh -c 'for size in 24 48; do
	kheap create twice buddy && kheap alloc twice $size && kheap destroy twice
	echo "alloc private 77" | kheap run
	done >/dev/null'
load twice.rep
like "--new keeps to the first heap of that name" '^0 .*only the first.* 1.1.1.24.a 0 24$' "$said $text"

# These stay on for --kernel too.
options=(raw hex bin fields latency-format verbose stacktrace userstacktrace pause-on-trace)
for option in "${options[@]}"; do
	[[ ! -e $tracing/options/$option ]] || echo 1 >"$tracing/options/$option"
done
echo local >$tracing/trace_clock
check "the system's trace options do not stop a recording" \
	kheap record --heap default --buffer 64K -o options.rep -- \
	sh -c 'kheap free "$(kheap alloc --quiet --align 64 100)"'
check "nor change it" cmp heap.rep options.rep
prints "and they stay as they were" 1 cat $tracing/options/raw

# tmpfs keeps a short symbolic link's text in a kmalloc block, with a NUL.
printf -v target %0110d 0
mkdir "$tracing/instances/kheap-record-4194305"
capture kheap record --kernel --buffer 1M -o kernel.rep -- ln -sf "$target" /dev/shm/kheap-link
equal "--kernel loses nothing" '0 ' "$said"
load kernel.rep
like "and sees the command's kmalloc, and frees" $'\na [0-9]+ 111\n.*\nf ' "$text"

rm /dev/shm/kheap-link
for option in "${options[@]}"; do
	[[ ! -e $tracing/options/$option ]] || echo 0 >"$tracing/options/$option"
done

# The command ends when it sees the line on its terminal.
TERM=xterm capture timeout 120 script -qfec "kheap record --heap default --buffer 64K -o slow.rep -- \
	sh -c 'until grep -q record[i]ng: terminal; do sleep 0.2; done'" terminal
like "a long recording shows progress" '^0 .*recording: 0 events' "$said"

# The recorder is stopped, and so cannot empty the buffer, which has a few pages however small.
capture kheap record --kernel --buffer 4K -o lossy.rep -- bash -c 'kill -STOP $PPID
	for ((i = $0 / 16; i; i--)); do : </dev/null; done
	kill -CONT $PPID' "$(getconf PAGESIZE)"
like "lost events are reported" 'lost [0-9]+ events' "$said"
capture kheap advise --policy tlsf --probes 0 lossy.rep
like "and are a condition of the advice" '^0 .*events that were lost' "$said"
capture kheap advise --policy tlsf --probes 0 - <<<$'truncated=1\na 0 1'
like "and so is an early end" '^0 .*no call after the recording ended' "$said"

release_tracepoints
prints "no instance is left, not even a dead recorder's" "" ls $tracing/instances
prints "the system's own tracing is untouched" "" cat $tracing/set_event

finish
