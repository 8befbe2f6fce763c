# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# The command line of the machine, QEMU or User-Mode Linux, as the array $machine.
# The relay's line is descriptor 3, and the console is standard output.

# Whatever goes badly wrong must end the run, and never look like a hang.
kernel_args='panic=-1 oops=panic softlockup_panic=1'
kernel_args+=' loglevel=5 log_buf_len=4M printk.devkmsg=on kunit.autorun=1'
# At fixed addresses, a library that QEMU has translated once serves every program.
kernel_args+=' norandmaps'

choose_accel() {
	if [[ $kernel_arch == um ]]; then
		echo native
	elif [[ $icount ]]; then
		echo icount
	elif [[ $allow_kvm && ! $foreign && -r /dev/kvm && -w /dev/kvm ]] && cpu_can_virtualize; then
		echo kvm
	else
		echo tcg
	fi
}

# An emulated CPU on a busy host is slow enough to pass for a stuck one.
patient_watchdogs='watchdog_thresh=30 rcupdate.rcu_cpu_stall_timeout=60'

qemu_machine() {
	local share=local,security_model=none,multidevs=remap

	# At a random place, the kernel may cut memory in two, so that a large region loads
	# in one boot and not in the next. gdb needs fixed addresses too.
	kernel_args+=' nokaslr'
	[[ $accel == kvm ]] || kernel_args+=" $patient_watchdogs"
	# Emulated CPUs can run stale code while another patches it, as a booting kernel
	# often does. So the others start later, from guest/init.
	[[ $accel != tcg ]] || kernel_args+=" maxcpus=1 $late_cpu_args"
	# A CPU often wakes another while it holds a lock. On a busy host, the woken thread would
	# take its core, and then spin on that lock. A batch thread waits for its turn instead.
	machine=(chrt --batch 0 "$qemu" -machine "$qemu_machine" -m "$memory" -smp "$cpus"
		-nodefaults -no-user-config -no-reboot -display none -nic none -serial stdio
		-kernel "$kernel_image" -initrd "$run/initramfs.cpio"
		-append "console=$serial_console $arch_kernel_args $kernel_args $append"
		-device virtio-serial-pci -chardev 'socket,id=relay,fd=3'
		-device 'virtserialport,chardev=relay,nr=1')
	if [[ -v sealed ]]; then
		machine+=(-sandbox 'on,obsolete=deny,elevateprivileges=deny,spawn=deny')
	else
		machine+=(-virtfs "$share,mount_tag=root,path=/,readonly=on"
			-virtfs "$share,mount_tag=cwd,path=${directory//,/,,}")
	fi
	case $accel in
	kvm) machine+=(-accel kvm -cpu host) ;;
	tcg) machine+=(-accel 'tcg,thread=multi' -cpu "$emulated_cpu") ;;
	icount) machine+=(-accel tcg -cpu "$emulated_cpu" -icount shift=0) ;;
	esac
	[[ ! $gdb_socket ]] || machine+=(-gdb "unix:${gdb_socket//,/,,},server=on,wait=off")
}

uml_machine() {
	local backing=/dev/shm words

	# Its memory is a file. A container's /dev/shm is often too small or not executable.
	if (($(df --output=avail -B1 $backing | tail -n1) < $(numfmt --from=iec "$memory"))) ||
		findmnt -no OPTIONS -T $backing | grep -qw noexec; then
		backing=$run
	fi
	read -ra words <<<"$kernel_args $append"
	machine=(env TMPDIR="$backing" "$kernel_image" mem="$memory" uml_dir="$run"
		initrd="$run/initramfs.cpio" con=null 'con0=null,fd:1' ssl=null 'ssl0=fd:3'
		"${words[@]}")
}
