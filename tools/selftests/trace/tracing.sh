# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An emulated CPU can run stale code while another patches it, and the kernel patches a
# tracepoint for its first two users. So a test that records often keeps two idle users.
tracing=/sys/kernel/tracing
[[ -d $tracing ]] || skip_all "this kernel has no tracing"

set_other_cpus() {
	local online

	for online in /sys/devices/system/cpu/cpu[1-9]*/online; do
		[[ ! -e $online ]] || echo "$1" >"$online"
	done
}

hold_tracepoints() {
	local instance

	set_other_cpus 0
	for instance in "$tracing"/instances/idle-{1,2}; do
		mkdir "$instance"
		echo 0 >"$instance/tracing_on"
		echo 'kheap:* kmem:*' >"$instance/set_event"
	done
	set_other_cpus 1
}

release_tracepoints() {
	set_other_cpus 0
	rmdir "$tracing"/instances/idle-{1,2}
	set_other_cpus 1
}
