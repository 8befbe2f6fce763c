# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Judges a finished run by its console log and by what the relay saw.

timestamp='^\[ *[0-9.]+\](\[ *[TC][0-9]+\])? '
oops_pattern=$timestamp'.*: [0-9a-f]{4,} \[#[0-9]+\]'
panic_pattern=$timestamp'Kernel panic'
warning_pattern=$timestamp'(WARNING:|BUG[: ]|UBSAN:|watchdog: BUG|INFO: (task|trying)'
warning_pattern+='|rcu: INFO:|kmemleak: [0-9]+ new|.*page allocation failure|Call [Tt]race:)'

# fail_run STATUS WHAT: quote the log around the first trouble, or else its end.
fail_run() {
	local kept=${console:-$build/vm/${run##*/}.log}

	tr -d '\r' <"$log" >"$run/plain.log"
	cat "$run/plain.log" >"$kept"
	grep -aE -m1 -B2 -A24 "$warning_pattern|$oops_pattern|$panic_pattern" "$kept" >&2 ||
		tail "$kept" >&2
	say "$2; the log is kept in $kept"
	exit "$1"
}

logged() {
	grep -aqE "$1" "$log"
}

# verdict OUTCOME: exits. The kernel's troubles outrank the command's status.
verdict() {
	if [[ $1 == unbooted ]]; then
		fail_run "$EXIT_SETUP" "the guest did not boot"
	elif logged "$oops_pattern"; then
		fail_run "$EXIT_OOPS" "the kernel oopsed"
	elif logged "$panic_pattern"; then
		fail_run "$EXIT_PANIC" "the kernel panicked"
	elif [[ $1 == timeout ]]; then
		fail_run "$EXIT_TIMEOUT" "timed out after $timeout s (see --timeout)"
	elif [[ $1 == stopped ]]; then
		fail_run "$EXIT_PANIC" "the guest stopped before the command ended"
	elif logged "$warning_pattern"; then
		fail_run "$EXIT_WARNING" "the kernel warned"
	fi
	exit "$1"
}
