# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for kheap. The words come from its help and from the module.

# _kheap_words KHEAP COMMAND WORD PREVIOUS: what may stand there, other than a file
_kheap_words() {
	case $2:$4:$3 in
	::* | help:*)
		"$1" --help | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p'
		echo --help --version
		;;
	*:*:-*) "$1" "$2" --help | sed -n 's/^  \(-., \|    \)\(--[^ ]*\).*/\2/p' ;;
	record:--heap:*) ls /proc/kheap/heap ;;
	record:--probe:*) echo gen_pool drm_mm drm_buddy ;;
	*:--heap:* | *:--policy:* | create:[!-]*) [[ $4 == create ]] || cut -d' ' -f1 /proc/kheap/policies ;;
	alloc:* | realloc:* | free:* | read:* | write:* | stats:* | map:* | destroy:* | link:* | drop:* | \
		compact:* | collect:*) ls /proc/kheap/heap ;;
	quiz:*) echo fits buddy ;;
	esac 2>/dev/null
}

_kheap() {
	local command='' previous=''

	((COMP_CWORD == 1)) || command=${COMP_WORDS[1]} previous=$3
	mapfile -t COMPREPLY < <(compgen -W "$(_kheap_words "$1" "$command" "$2" "$previous")" -- "$2")
}

complete -o default -F _kheap kheap
