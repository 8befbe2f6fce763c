#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Processes and kernel threads, all at once. `make stress` sets the variables higher.
. "$(dirname "$0")/../tap.sh"

seed=${KHEAP_STRESS_SEED:-1}

check "the kernel's threads start" \
	insmod "$KHEAP_MODULES/tools/selftests/stress/module/kheap_threads.ko" "seed=$seed"
run "$top/build/user/selftests/stress/stress" "$seed" \
	"${KHEAP_STRESS_OPERATIONS:-100000}" "${KHEAP_STRESS_SECONDS:-4}"
equal "no byte is changed or lost" 0 "$status$err"
check "${KHEAP_STRESS_OPERATIONS:-some} operations were verified in time" \
	test "${out%% *}" -ge "${KHEAP_STRESS_OPERATIONS:-1}"
check "the kernel's threads stop" rmmod kheap_threads
out+=$'\n'$(dmesg | sed -n 's/.*kheap_threads: \(.*\)/\1 in the kernel/p' | tail -n1)
matches "they had their share" '^[1-9][0-9]* operations in the kernel' "$out"
echo "# ${out//$'\n'/$'\n# '}"
finish
