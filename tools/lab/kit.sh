# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# For kheap-lab: the kit, which saves each student from building the guest. It holds entries
# of the cache: busybox, and the debug kernel with its headers and the grader's modules.

# os_release KEY
os_release() {
	sed -n "s/^$1=//p" /etc/os-release | tr -d '"'
}

# The kit's programs run on the host, and its headers are for one release's compiler.
kit_label() {
	echo "Debian $(os_release VERSION_CODENAME) on $arch, kernel $(kit_kernel)"
}

kit_kernel() {
	built_name debug "$vm/arch/$arch.config"
}

# pack_kit FILE
pack_kit() {
	local kernel modules

	[[ ! $foreign ]] || refuse "a kit for $arch must be packed on an $arch machine"
	"$vm/kheap-vm" --kernel debug --extras --build-only
	select_kernel debug
	kernel=$scratch/kit/$(kit_kernel)
	modules=$kernel/kheap-modules/$(grader_modules_id)
	mkdir -p "$modules" "$scratch/kit/busybox"
	kit_label >"$scratch/kit/label"
	cp "$cache/busybox/busybox" "$scratch/kit/busybox"
	copy_headers "$kernel"
	install -D -m 644 "$kernel_image" "$kernel/$kbuild_image"
	(cd "$build/modules/debug" &&
		cp --parents Module.symvers kheap.ko kunit/*.ko tools/lab/referee/*.ko "$modules")
	find "$modules" -name '*.ko' -exec strip --strip-debug {} +
	tar -c -C "$scratch/kit" --owner=0 --group=0 --mode=a+rX . | xz -3 -T0 >"$scratch/kit.tar.xz"
	mv "$scratch/kit.tar.xz" "$1"
}

copy_from_kit() {
	cp -R "$scratch/$1/." .
}

# use_kit FILE
use_kit() {
	local kernel

	[[ -f $1 ]] || refuse "there is no file $1"
	need xz-utils
	if ! tar -xJf "$1" -C "$scratch" --no-same-owner || [[ ! -f $scratch/label ]]; then
		refuse "$1 is not a whole kit; fetch it again"
	fi
	[[ $(<"$scratch/label") == "$(kit_label)" ]] ||
		refuse "this kit is for $(<"$scratch/label"), but this is $(kit_label)"
	kernel=$(kit_kernel)
	cached busybox copy_from_kit busybox
	cached "$kernel" copy_from_kit "$kernel"
	# A later kit may bring newer modules. They suit only the very kernel that they came with.
	if cmp -s {"$scratch","$cache"}/"$kernel/$kbuild_image"; then
		cp -Rn "$scratch/$kernel/kheap-modules" "$cache/$kernel"
	fi
}
