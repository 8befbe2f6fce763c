#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The help, the man page, the completion and the manual cover every command and step.
. "$(dirname "$0")/../tap.sh"
. "$top/tools/packaging/completion.sh"
PATH=$top/build/user/bin:$PATH

completions() {
	COMP_WORDS=(kheap "$@") COMP_CWORD=$#
	_kheap kheap "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	printf '%s\n' "${COMPREPLY[@]}"
}

is_covered() {
	local option

	grep -q '^Examples:' <<<"$2" && completions '' | grep -qx "$1" &&
		grep -q "^\.SS kheap $1 " "$scratch/kheap.1" || return
	while read -r option; do
		completions "$1" -- | grep -qx -- "$option" &&
			{ [[ $option == --help ]] || grep -qF -- "${option//-/\\-}" "$scratch/kheap.1"; } ||
			return
	done < <(sed -n '/^Options:/,/^$/p' <<<"$2" | cut -c7- | grep -oE '^--[A-Za-z-]+')
}

"$top/tools/packaging/make-man" kheap >"$scratch/kheap.1"
run groff -man -ww -z "$scratch/kheap.1"
equal "groff has nothing against the man page" 0 "$status$out$err"

mapfile -t commands < <(grep -rhA1 'struct command [a-z_]* = {' "$top/tools/kheap" |
	sed -n 's/.*\.name = "\(.*\)",/\1/p')
check "the sources name commands" test "${#commands[@]}" -ge 14
for command in "${commands[@]}"; do
	check "$command has examples, completion and a man page" \
		is_covered "$command" "$(kheap "$command" --help)"
done

missing=
while read -r step _; do
	grep -qi "\`\`${step}[ \`]" "$top/Documentation/scripts.rst" || missing+=" $step"
done < <(kheap run <<<help | sed '1d; /^ /d')
equal "the manual has every step" "missing:" "missing:$missing"
matches "and there are steps to have" '^ *alloc ' "$(kheap run <<<help)"
lacks "their list fits a terminal" '.{81}' kheap run <<<help
equal "a prefix completes" "--explain" "$(completions run --ex)"
finish
