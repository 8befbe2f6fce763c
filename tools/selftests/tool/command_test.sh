#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands that work on named heaps.
. "$(dirname "$0")/../tap.sh"
cd "$scratch" || exit

# fails NAME STATUS REGEX COMMAND...
fails() {
	run "${@:4}"
	matches "$1" "^$2 kheap: .*$3" "$status ${err//$'\n'/ }"
}

set -o pipefail

# fields FILTER COMMAND [ARGUMENT]...
fields() {
	kheap "$2" --json "${@:3}" | jq -cr "$1"
}

matches "alloc works at once, on the default heap" \
	"^handle 0x[0-9a-f]+: 100 bytes at offset 0 of heap 'default', 128 granted" "$(kheap alloc 100)"

check "create" kheap create lab best-fit, size=64K index=list
handle=$(kheap alloc --quiet lab 100)
check "write" kheap write lab "$handle" 0 'Hello buddy'
prints "alloc takes an alignment and a fit" '{"ok":true,"offset":256,"granted":8}' \
	fields '{ok, offset, granted}' alloc --align 256 --policy worst lab 1
matches "realloc keeps the handle" "\"handle\":\"$handle\",\"size\":4096,\"offset\":264" \
	"$(kheap realloc --json lab "$handle" 4K)"
prints "read" "lo buddy" kheap read lab "$handle" 3 8

head -c 4096 /dev/urandom >bytes
kheap write lab "$handle" 0 - <bytes
check "any bytes go through pipes unchanged" cmp bytes <(kheap read lab "$handle" 0 4K)
fails "endless input is refused" 1 "which has 4096 bytes" kheap write lab "$handle" 0 - </dev/zero
fails "a huge read is refused" 1 "passes the end" kheap read lab "$handle" 0 1000G

fails "a full heap names the cause and the remedy" 1 "too little is free.*Free some" \
	kheap alloc --json lab 1M
matches "and has a row" '"ok":false,"error":"ENOSPC","cause":"full"' "$out"
prints "stats" '[2,4097,1]' fields '[.live_blocks, .requested, .failures.full]' stats lab
matches "stats for people" '^requested +4097 ' "$(kheap stats lab)"
matches "list" '^lab +named +0 +64K +4.0K +2 +best-fit' "$(kheap list)"
matches "list as JSON" '"name":"lab".*"size":65536' "$(kheap list --json)"
prints "policies are the module's" "$(cut -d' ' -f1 /proc/kheap/policies)" fields 'first(.[])' policies

fails "a handle belongs to one heap" 1 "has no block" kheap free "$handle"
check "free" kheap free lab "$handle"
fails "a second free" 1 "was freed" kheap free lab "$handle"
fails "a name that is taken" 1 "Choose another name" kheap create lab buddy
fails "a bad description" 2 "granule=3" kheap create other buddy,granule=3
fails "a heap beyond the region" 1 "larger size=" kheap create other buddy,size=1G
check "destroy" kheap destroy lab
fails "a heap that is gone" 1 "no heap 'lab'.*kheap list" kheap stats lab
prints "the manual's client of the shared library" "lo buddy" "$top/build/user/selftests/tool/hello"

prints "create takes a description as a page words it" next-fit,size=2621440,granule=1,index=list \
	fields .description create fit Next Fit, size = 2.5 MB, granule=1 index=list
prints "a size may be two words, and a heap may be called fit" 307200 \
	fields .size alloc --policy best fit 300 KB
prints "a fit may be two words" 262144 fields .size alloc --policy Best Fit fit 0.25MiB
prints "or both may be quoted" 1536 fields .size alloc --policy 'worst fit' fit '1.5 K'
kheap create --bare vast first-fit 1T >/dev/null
kheap alloc vast 1 >/dev/null
prints "a bare heap takes any alignment" 17179869184 fields .offset alloc --align 16G vast 1
kheap destroy fit vast
finish
