# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# One run's initramfs: guest/init, what it needs to mount the host, and the job.

# In the order of their dependencies. A kernel may have any of them built in.
boot_modules=(virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci
	virtio_console netfs fscache 9pnet 9pnet_virtio 9p overlay)

# quote WORD...: for any POSIX shell, byte for byte.
quote() {
	local LC_ALL=C word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# kernel_module NAME: prints its file, or fails if the kernel has no such module.
kernel_module() {
	local path

	path=$(grep -sm1 -E "/${1//[-_]/[-_]}\.k?o\$" "$kernel_modules/modules.order") &&
		compgen -G "$kernel_modules/${path%.*}.ko*" | head -n1
}

copy_boot_modules() {
	local number=100 name path

	for name in "${boot_modules[@]}"; do
		path=$(kernel_module "$name") || continue
		xz -dcf "$path" >"$1/$number-$name.ko"
		number=$((number + 1))
	done
}

write_settings() {
	echo "accel=$accel"
	echo "sealed=${sealed+y}"
	echo "snapshot=$snapshot"
	[[ ! -v sealed ]] || return 0
	echo "checkout=$(quote "$top")"
	echo "build=$(quote "$build")"
	echo "system=$(quote "$system")"
	echo "kernel_root=$(quote "$(realpath "$kernel_root")")"
	echo "directory=$(quote "$directory")"
}

write_host_environment() {
	local name

	for name in HOME LANG LC_ALL NO_COLOR TERM TZ "${!KHEAP_@}"; do
		[[ ! -v $name ]] || echo "export $(quote "$name=${!name}")"
	done
	echo "export PATH=$(quote "/dev/vm/checkout/build/user/bin:$PATH")"
	echo "export MODPROBE_OPTIONS='-d /dev/vm/kernel'"
	# Programs map their temporary files, which the shared directory does not allow.
	[[ $directory != / && $directory != /tmp ]] || echo 'export TMPDIR=/dev/shm'
}

# The job runs in the host's sh, or a sealed guest's own, on the relay's streams.
write_job() {
	[[ -v sealed ]] || write_host_environment
	cat <<-EOF
		export USER=root LOGNAME=root KHEAP_VM_ACCEL=$accel KHEAP_MODULES=/dev/vm/modules
		cd $(quote "$directory")|| exit $EXIT_SETUP
	EOF
	[[ ! $load ]] || cat <<-EOF
		insmod /dev/vm/modules/kheap.ko $(quote "$module_args")|| {
			dmesg | sed -n '/taint/!s/^[^]]*] kheap/kheap/p' >&2
			exit $EXIT_SETUP
		}
	EOF
	[[ ! $plugin ]] || echo "insmod /dev/vm/modules/submission.ko || exit $EXIT_SETUP"
	[[ ! $gdb_socket || -v sealed ]] || write_gdb_job
	echo "exec $(quote "$@")"
}

# fill_sealed_root INITRAMFS: of the checkout's modules, only kheap itself goes in.
fill_sealed_root() {
	local folder

	find "$1/vm/modules" -mindepth 1 -maxdepth 1 -type d -exec rm -r {} +
	"${cross}strip" --strip-debug "$1"/vm/modules/*.ko
	mkdir -p "$1"/root/{bin,dev,proc,sys,tmp}
	for folder in "${sealed[@]}"; do
		cp -R -- "$folder/." "$1/root" || die "--sealed: cannot copy $folder"
	done
	chmod 1777 "$1/root/tmp"
}

# make_initramfs FOLDER COMMAND...: writes FOLDER.cpio.
make_initramfs() {
	mkdir -p "$1"/{bin,boot-modules,vm}
	cp "$cache/busybox$foreign/busybox" "$1/bin"
	cp "$vm/guest/init" "$1"
	cp "$build/vm/relay-guest" "$1/vm/relay"
	copy_boot_modules "$1/boot-modules"
	[[ ! -v sealed ]] || fill_sealed_root "$1"
	write_settings >"$1/settings"
	write_job "${@:2}" >"$1/vm/job"
	chmod -R a+rX "$1"
	# The same files must give the same archive, since that names a snapshot.
	[[ ! $snapshot ]] || find "$1" -exec touch -h -d @0 {} +
	(cd "$1" && find . | LC_ALL=C sort | cpio --quiet --reproducible -o -H newc -R 0:0) >"$1.cpio"
	rm -r "$1"
}
