# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# What the tests of the two ways to install have in common. Source it after tap.sh.

# shellcheck source=tools/selftests/everywhere/library.sh
. "$(dirname "$0")/library.sh"

# shellcheck disable=SC2016
stock=$(with_library 'select_kernel stock; echo "$kernel_root"') || exit
release=$(basename "$(realpath "$stock/modules")")
cd "$scratch" || exit

# install_in_guest PREFIX: installs the packages in this folder or else ./staged.tar, and
# builds the example driver against that. Leaves ./installed.tar, and the guest's words in $out.
install_in_guest() {
	cp "$top/tools/selftests/everywhere/install-packages" .
	with_library 'refresh_archive; archive apt-get -qq download dkms lsb-release' || exit
	# An emulated CPU would compile for half an hour, so User-Mode Linux runs DKMS.
	# It holds a descriptor for each file that it has seen.
	ulimit -n hard
	run "$kheap_vm" --kernel native --no-load ./install-packages "$top" "$stock" "$release" "$1" \
		</dev/null
	equal "kheap and the example driver install" 0 "$status$( ((status == 0)) || echo "$out$err")"
	matches "make builds the example with no checkout" '^the example needs kheap$' "$out"
	matches "and so does DKMS" "^kheap-example/.*${release//+/[+]}.*: installed" "$out"
}

# try_installed PREFIX: unpacks ./installed.tar in a guest that cannot reach the checkout.
try_installed() {
	cp "$top/Documentation/examples/hello.c" "$top/tools/selftests/everywhere/use-installed" .
	with_library 'refresh_archive; archive apt-get -qq download udev' || exit
	run "$kheap_vm" --no-load ./use-installed "$top" </dev/null
	equal "the guest runs to its end with a clean log" 0 "$status$( ((status == 0)) || echo "$err")"
	matches "modprobe finds the module" '^loaded .*/updates/.*kheap\.ko' "$out"
	matches "udev opens the device to the group kheap" '^device 660 kheap$' "$out"
	matches "the command is the installed one" "^command $1/bin/kheap$" "$out"
	matches "kheap record and kheap compare work" '"policy": ?"tlsf".*"failed": ?0' "$out"
	matches "the example that DKMS built loads, and makes its heap" ' example +driver ' "$out"
	matches "pkg-config builds a client, which runs" '^client .*libkheap\.so\.0' "$out"
}
