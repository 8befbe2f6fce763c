#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# Recording through tracefs.
. "$(dirname "$0")/common.sh"
tracing=/sys/kernel/tracing

capture kheap record --heap default --buffer 64K -o heap.rep -- sh -c '
	echo "alloc private 77" | kheap run >/dev/null
	kheap free "$(kheap alloc --quiet --align 64 100)"
	exit 5'
load heap.rep
like "--heap records that heap alone" '^5 1.1.2.100.a 0 100 align=64.f 0$' "${said%% *} $text"
capture kheap record --heap absent true
like "no such heap" "^1 .*no heap 'absent'" "$said"

# tmpfs keeps a short symbolic link's text in a kmalloc block, with a NUL.
printf -v target %0110d 0
mkdir "$tracing/instances/kheap-record-4194305"
capture kheap record --kernel --buffer 1M -o kernel.rep -- ln -sf "$target" /dev/shm/kheap-link
equal "--kernel loses nothing" '0 ' "$said"
load kernel.rep
like "and sees the command's kmalloc, and frees" $'\na [0-9]+ 111\n.*\nf ' "$text"

rm /dev/shm/kheap-link

# The recorder is stopped, and so cannot empty the buffer, which has a few pages however small.
capture kheap record --kernel --buffer 4K -o lossy.rep -- bash -c 'kill -STOP $PPID
	for ((i = $0 / 16; i; i--)); do : </dev/null; done
	kill -CONT $PPID' "$(getconf PAGESIZE)"
like "lost events are reported" 'lost [0-9]+ events' "$said"

shopt -s nullglob
left=("$tracing"/instances/*)
equal "no instance is left, not even a dead recorder's" "" "${left[*]}"
load "$tracing/set_event"
equal "the system's own tracing is untouched" "" "$text"

finish
