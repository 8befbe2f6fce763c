#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# Recording through tracefs.
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit
tracing=/sys/kernel/tracing

run kheap record --heap default -o heap.rep -- sh -c '
	echo "alloc private 77" | kheap run >/dev/null
	kheap free "$(kheap alloc --align 64 100 | grep -o "0x[0-9a-f]*")"
	exit 5'
equal "--heap records that heap alone" '5 a 0 100 align=64,f 0' \
	"$status $(tail -n +5 heap.rep | paste -sd,)"
refuses "no such heap" "no heap 'absent'" kheap record --heap absent true

# A symbolic link's text is kept in a kmalloc block of its length and a NUL.
mkdir "$tracing/instances/kheap-record-4194305"
run kheap record --kernel --buffer 1M -o kernel.rep -- \
	ln -s "$(printf %0110d 0)" /dev/shm/kheap-link
rm /dev/shm/kheap-link
equal "--kernel loses nothing" '0 ' "$status $err"
check "and sees the command's kmalloc" grep -q '^a [0-9]* 111$' kernel.rep
check "and frees" grep -q '^f' kernel.rep

# The recorder is stopped, and so cannot empty the buffer.
run kheap record --kernel --buffer 4K -o lossy.rep -- \
	sh -c 'kill -STOP $PPID; ls -l /proc/self/ >/dev/null; kill -CONT $PPID'
matches "lost events are reported" 'lost [0-9]+ events' "$err"

equal "no instance is left, not even a dead recorder's" "" "$(ls "$tracing/instances")"
equal "the system's own tracing is untouched" "" "$(cat "$tracing/set_event")"

finish
