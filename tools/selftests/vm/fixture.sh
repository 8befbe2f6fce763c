# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# A checkout with the real guest and runner around fixture/, a module that
# misbehaves on demand. Source it after tap.sh.

checkout=$scratch/checkout
kheap_vm=$checkout/tools/vm/kheap-vm
fault=/sys/module/kheap/parameters/fault

cp -r "$top/tools/selftests/vm/fixture" "$checkout"
(cd "$top" && cp -r --parents Makefile tools/*/*.mk tools/vm tools/selftests/{run,runner,tap.sh} \
	tools/selftests/expected-skips "$checkout")

# Stock boots soonest, so it stands in unless the run asked for something special.
kernel=${KHEAP_TEST_KERNEL:-debug}
[[ $kernel != debug ]] || kernel=stock

# A second CPU would only make each boot longer.
guest() {
	"$kheap_vm" --kernel "$kernel" --cpus 1 "$@"
}

cd "$scratch" || exit
