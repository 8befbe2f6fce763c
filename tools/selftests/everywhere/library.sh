# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# The guests' machinery, for a test. Source it after tap.sh.

kheap_vm=$top/tools/vm/kheap-vm

# with_library SCRIPT: in a shell that has kheap-vm's functions.
with_library() {
	bash -c 'for part in common packages kernels system build; do . "$0/$part.sh"; done; '"$1" \
		"$top/tools/vm/lib"
}
