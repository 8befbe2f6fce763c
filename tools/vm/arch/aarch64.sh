# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Everything that the guests know about arm64, with aarch64.config.

debian_arch=arm64
kbuild_arch=arm64
kbuild_image=arch/arm64/boot/Image
serial_console=ttyAMA0

# The compiler and C library for 32-bit programs.
compat_triplet=arm-linux-gnueabihf
compat_packages='gcc-arm-linux-gnueabihf libc6-dev-armhf-cross'

qemu='qemu-system-aarch64'
qemu_package='qemu-system-arm'
qemu_machine=virt,gic-version=max

# It has 16 KiB pages and runs 32-bit programs. "max" would add pointer
# authentication, which is very slow to emulate. Its counter runs at 1 GHz, so that
# under --icount a cycle is one instruction, as on x86-64.
emulated_cpu=neoverse-n1,cntfrq=1000000000

arch_kernel_args=

# A CPU that starts late takes the speed of its delay loop from the timer.
late_cpu_args=

# There is a /dev/kvm only where it works.
cpu_can_virtualize() {
	true
}
