#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# An output appears whole or not at all, and a lack of memory gets a message.
. "$(dirname "$0")/../tap.sh"
PATH=$top/build/user/bin:$PATH
helpers=$top/build/user/selftests/helpers
cd "$scratch" || exit
mkdir out
kheap gen --ops 200000 -o big.rep
small=$(kheap gen --ops 3)

# limited OPTION VALUE COMMAND...: runs the command under that ulimit.
limited() (
	ulimit "$1" "$2" && exec "${@:3}"
)

# Each file in out/, hidden or not, and what it holds.
contents() {
	grep -r '' out | sort
}

cp big.rep own.rep
refuses "a write that fails" 'cannot write own.rep: File too large' \
	limited -f 64 kheap convert own.rep -o own.rep
check "leaves the input whole, though it was the output too" cmp big.rep own.rep

echo precious >out/old.rep
for name in old.rep new.rep new.rep.gz; do
	refuses "a failed write to $name" 'File too large' \
		limited -f 64 kheap gen --ops 200000 -o out/$name
done
prints "leaves the old file, and no other" out/old.rep:precious contents

# signalled NAME OUTPUT: the signal comes when the draft has been written.
signalled() {
	env --default-signal LD_PRELOAD="$helpers/signal_at_sync.so" SIGNAL="$(kill -l "$1")" \
		kheap convert big.rep -o "$2"
	kill -l $?
	contents
}

for signal in HUP INT TERM; do
	prints "SIG$signal leaves the old file" "$signal"$'\nout/old.rep:precious' signalled $signal out/old.rep
	prints "and makes no new one" "$signal"$'\nout/old.rep:precious' signalled $signal out/new.rep
done
run signalled KILL out/old.rep
equal "SIGKILL leaves the old file too" 'KILL precious' "${out%%$'\n'*} $(<out/old.rep)"

# written OUTPUT FILE FORMAT: after a write to OUTPUT, FILE holds the trace. Prints OUTPUT's stat.
written() {
	kheap gen --ops 3 -o "$1" && [[ $(<"$2") == "$small" ]] && stat -c "$3" "$1"
}

umask 027
prints "a new file's mode follows the umask" 640 written new.rep new.rep %a
install -m 604 big.rep old.rep
prints "an old file keeps its mode" 604 written old.rep old.rep %a
mkdir links
ln -s ../linked.rep links/first
ln -s links/first second
prints "a link to a file that is yet to be made" lrwxrwxrwx written second linked.rep %A
echo old >linked.rep
prints "a link to one that is there" lrwxrwxrwx written second linked.rep %A
ln -s loop loop
refuses "a link to itself" 'Too many levels' kheap gen -o loop
refuses "an empty name" 'No such file' kheap gen -o ''
ln own.rep twin.rep
prints "a hard link sees the new, shorter trace" 2 written own.rep twin.rep %h
refuses "a failed write to a hard link" 'too large' limited -f 64 kheap convert big.rep -o own.rep
prints "spares it" "$small" cat twin.rep
check "and a longer trace arrives whole" sh -c 'kheap convert big.rep -o own.rep && cmp big.rep twin.rep'
long=$(printf 'n%.0s' {1..255})
prints "the longest name" 1 written "$long" "$long" %h

prints "/dev/stdout as a pipe" "$small" kheap gen --ops 3 -o /dev/stdout
prints "/dev/stdout as a file that others write" $'before\n'"$small"$'\nafter' \
	sh -c '{ echo before; kheap gen --ops 3 -o /dev/stdout; echo after; } >joined && cat joined'
prints "a process substitution" "$small" bash -c 'kheap gen --ops 3 -o >(cat)'
mkfifo fifo
prints "a named pipe" "$small" sh -c 'cat fifo & kheap gen --ops 3 -o fifo && wait && test -p fifo'
prints "no draft is left" '' find . -name '.kheap-*' ! -path './out/*'

# Each program ends only once the other has begun, so both recordings are under way at once.
kheap record sh -c 'echo >fifo' 2>first.said &
kheap record sh -c 'read -r line <fifo' 2>second.said
wait
prints "two recordings at once take two names" $'sh-2.rep\nsh.rep' \
	sh -c "sed 's/.* to //' first.said second.said | LC_ALL=C sort"
check "and both are written" test -s sh.rep -a -s sh-2.rep

refuses "gen, short of memory" '^kheap: out of memory$' \
	limited -v 100000 kheap gen --ops 100000000 -o none.rep
equal "exits with 1" 1 "$status"

# Fails each of the command's allocations in turn, and prints how it ends if that is not cleanly.
# A file that is there by then has to be whole.
starve() {
	local turn status

	"$@" >/dev/null 2>&1 || return
	touch none.rep
	mv none.rep whole.rep
	for ((turn = 1; turn < 5000; turn++)); do
		LD_PRELOAD=$helpers/failing_malloc.so FAIL_FROM=$turn "$@" >/dev/null 2>said && break
		status=$?
		[[ $status == 1 && $(<said) == *'kheap: out of memory'* ]] &&
			{ [[ ! -e none.rep ]] || cmp none.rep whole.rep; } ||
			echo "from allocation $turn: status $status: $(<said)"
	done
	rm -f none.rep
	((turn > 20 && turn < 5000))
}

prints "wherever memory ends in gen" '' starve kheap gen --ops 10 -o none.rep
prints "in convert" '' starve kheap convert "$top/tools/selftests/trace/fixtures/kmem.txt" -o none.rep
prints "in record" '' starve kheap record -o none.rep "$helpers/allocator"
prints "in shrink" '' starve kheap shrink --tries 1 -o none.rep new.rep -- awk '/^a/ { exit 1 }'
echo 'alloc A 10' >steps.kheap
prints "in run" '' starve kheap run --dry-run steps.kheap
prints "which leaves no draft" '' find . -maxdepth 1 -name '.kheap-*'

mkdir submission
grader=(env GRADE_CHECKOUT="$top" GRADE_SCRATCH="$scratch" "$top/build/user/lab/grader" --lab 2)
run "${grader[@]}" --csv absent/marks.csv submission
equal "the grader finds a bad path before it grades" \
	'2 kheap: cannot write absent/marks.csv: No such file or directory' "$status $out$err"
run limited -v 100000 "${grader[@]}" --private <(yes '# A comment that never ends.') submission
matches "and a lack of memory means that it cannot work" '^3 kheap: out of memory$' "$status $err"

finish
