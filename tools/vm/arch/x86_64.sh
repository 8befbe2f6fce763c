# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Everything that the guests know about x86-64, with x86_64.config.

debian_arch=amd64
kbuild_arch=x86_64
kbuild_image=arch/x86/boot/bzImage
serial_console=ttyS0

# The compiler and C library for 32-bit programs.
compat_triplet=i686-linux-gnu
compat_packages='gcc-i686-linux-gnu libc6-dev-i386-cross'

qemu='qemu-system-x86_64'
qemu_package='qemu-system-x86'
qemu_machine=q35,sata=off,smbus=off,i8042=off

# x86-64-v2. "max" is slower to emulate, and its byte-wise string copies would
# swamp instruction counts.
emulated_cpu=qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand

# The timer check fails at random when the host is busy.
arch_kernel_args=no_timer_check

# A CPU that starts late would spend seconds timing its delay loop. This suits a clock of 3 GHz.
late_cpu_args=lpj=12000000

# Without these flags /dev/kvm may still open, and then the guest hangs.
cpu_can_virtualize() {
	grep -qwE 'vmx|svm' /proc/cpuinfo
}
