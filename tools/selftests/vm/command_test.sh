#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A command in the guest behaves as it would on the host: arguments, streams, files.
# shellcheck disable=SC2016
. "$(dirname "$0")/../tap.sh"
. "$(dirname "$0")/fixture.sh"

mkdir "$scratch/a b,c'"
cd "$scratch/a b,c'" || exit
echo outside >../elsewhere
head -c 3000000 /dev/urandom >../noise
arguments=('' 'two words' "it's" '"' $'\n' '$HOME' '*' "\\" '&' $'\xff\x01' --help)

# One boot, which also builds, so that build text has its chance to stray.
guest sh -c '
	printf "%s\0" "$@" >arguments
	cat ../elsewhere >seen
	echo changed >../elsewhere && cat ../elsewhere >>seen
	{ id -u; pwd; ls /sys/module/kheap/initstate "$KHEAP_MODULES/kheap.ko"; } >facts
	echo "$KHEAP_VM_ACCEL" >accel
	ls /sys/class/net 2>/dev/null | grep -vx lo >interfaces
	sleep 1000 &
	until [ -e /dev/shm/written ]; do [ -s written ]; [ -s appended ]; done &
	for n in $(seq 300); do echo $n; echo $n >&3; done >written 3>>appended
	: >/dev/shm/written
	tee copy
	head -c 1000000 copy >&2
	exit 42' sh "${arguments[@]}" <../noise >../stdout 2>../stderr
equal "the exit status passes through, though a process is left behind" 42 $?
check "arguments arrive byte for byte" cmp arguments <(printf '%s\0' "${arguments[@]}")
check "binary input arrives whole, and ends" cmp ../noise copy
check "standard output is the command's and nothing else" cmp ../noise ../stdout
check "standard error is apart, and loses no tail" \
	cmp <(head -c 1000000 ../noise) <(tail -c 1000000 ../stderr)
check "a file loses no write while another process asks for its size" cmp written <(seq 300)
check "nor does a file that is appended to" cmp appended <(seq 300)
equal "files elsewhere can be read and written" $'outside\nchanged' "$(cat seen)"
equal "but the host's copy is untouched" outside "$(cat ../elsewhere)"
equal "it runs as root, here, with the module loaded" \
	"0 $(pwd -P) /dev/vm/modules/kheap.ko /sys/module/kheap/initstate" "$(paste -sd ' ' facts)"
equal "the guest is told its accelerator" "$(guest --print-accel)" "$(cat accel)"
check "there is no network interface" cmp /dev/null interfaces

cd / || exit
guest --no-load sh -c '
	ls /sys/module | grep -x kheap >"$1/loaded"
	stat -fc %T "$(mktemp)" >"$1/temporary"
	for n in 1 2 3; do echo out $n; echo err $n >&2; done
	kill -TERM $$' sh "$scratch" </dev/zero >"$scratch/both" 2>&1
equal "death by a signal is 128 plus its number, with input unread" 143 $?
cd "$scratch" || exit
equal "2>&1 keeps the order" "out 1 err 1 out 2 err 2 out 3 err 3" "$(xargs <both)"
check "/ can be the directory, and --no-load loads nothing" cmp /dev/null loaded
equal "temporary files then stay in the guest, where they can be mapped" tmpfs "$(cat temporary)"

guest yes </dev/null | head -n 1 >first
equal "a closed pipe stops the guest" "141 y" "${PIPESTATUS[0]} $(cat first)"
prints "no run leaves its files behind" "" find "$checkout/build/vm" -name 'run-*'

# after REGEX KEYS: type KEYS once the screen shows REGEX, or the session is over.
after() {
	until grep -aqE "$1|status" screen; do
		sleep 0.2
	done
	printf %s "$2"
}

type_session() {
	after 'bash.*# ' $'stty size; sh -c "echo sleeping$?; exec sleep 1000"\n'
	after sleeping0 $'\x1a'
	after Stopped $'exec sh -c "exit 7"\n'
	after status ''
}

: >screen
type_session | SHELL=/bin/sh script -qc "stty rows 33 cols 77; before=\$(stty -g)
	'$kheap_vm' --kernel '$kernel' --timeout 120 bash --norc
	echo status \$? \$([ \"\$(stty -g)\" = \"\$before\" ] && echo restored)" /dev/null >screen
matches "a terminal's size reaches the guest" '33 77' "$(cat screen)"
matches "the shell has job control" 'Stopped +sh -c' "$(cat screen)"
matches "the terminal is restored" 'status 7 restored' "$(cat screen)"

finish
