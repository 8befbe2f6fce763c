#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each way in which the module can be out of reach has its own message and remedy.
. "$(dirname "$0")/../tap.sh"

unreachable() {
	run "${@:3}"
	matches "$1" "^3 kheap: $2" "$status ${err//$'\n'/ }"
}

# Runs `kheap list` after a command that changes the mounts, for it alone.
list_after() {
	unshare --mount sh -c "$1 && exec $scratch/kheap list"
}

cp "$(command -v kheap)" "$scratch"
chmod 755 "$scratch"
unreachable "no permission" "no permission .* as root" \
	setpriv --reuid 1001 --regid 1001 --clear-groups "$scratch/kheap" list
unreachable "no device file" "the module is loaded, but .*devtmpfs" \
	list_after 'mount -t tmpfs none /dev'

rmmod kheap
unreachable "no module" "the module is not loaded .*insmod" kheap run <<<'alloc A 1'
unreachable "a kernel that wants signatures" "the module is not loaded, .*unsigned.* Sign " \
	list_after 'mount -t tmpfs none /sys/module && mkdir -p /sys/module/module/parameters &&
		echo Y >/sys/module/module/parameters/sig_enforce'
finish
