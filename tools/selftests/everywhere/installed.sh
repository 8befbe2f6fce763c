# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# What the tests of the two ways to install have in common. Source it after tap.sh.

# shellcheck source=tools/selftests/everywhere/library.sh
. "$(dirname "$0")/library.sh"

# shellcheck disable=SC2016
stock=$(with_library 'select_kernel stock; echo "$kernel_root"') || exit
release=$(basename "$(realpath "$stock/modules")")
cd "$scratch" || exit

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
	matches "pkg-config builds a client, which runs" '^client .*libkheap\.so\.0' "$out"
}
