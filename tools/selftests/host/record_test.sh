#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
. "$(dirname "$0")/../tap.sh"
PATH=$top/build/user/bin:$PATH
allocator=$top/build/user/selftests/helpers/allocator
cd "$scratch" || exit

# The exit status, then the operations.
recorded() {
	kheap record -o out.rep "${@:2}" -- "$allocator" "$1"
	echo "$?,$(tail -n +5 out.rep | paste -sd,)"
}

equal "each kind of call, but not one that fails" \
	'0,a 0 1001,r 0 1002,f 0,a 1 1003,f 1,a 2 1004,f 2,a 3 1024,f 3,a 4 1005,f 4,a 5 1006,f 5' \
	"$(recorded calls)"
equal "the header" '1 6 13 1024' "$(head -4 out.rep | xargs)"
matches "--alignments" '1024 align=64,.*1005 align=128,.*1006 align=256' \
	"$(recorded calls --alignments)"
equal "_exit loses nothing" '7,a 0 5001' "$(recorded exit)"
equal "nor does SIGKILL" '137,a 0 5001' "$(recorded kill)"
equal "exec frees the old program's blocks" '7,a 0 5001,f 0,a 1 5001' "$(recorded exec)"
equal "a child has blocks of its own, which end with it" '0,a 0 4001,a 1 4002,f 1,r 0 4003' \
	"$(recorded fork)"
equal "--no-children" '0,a 0 4001,r 0 4003' "$(recorded fork --no-children)"

# lives FIRST SECOND: counts the blocks allocated with one size, resized to the other, and freed.
lives() {
	awk -v first="$1" -v second="$2" '$1 == "a" && $3 == first { size[$2] = $3; a++ }
		$1 == "r" && $3 == second && size[$2] == first { size[$2] = $3; r++ }
		$1 == "f" && size[$2] == second { f++ }
		END { print a + 0, r + 0, f + 0 }' out.rep
}

recorded threads >/dev/null
equal "threads: every block is allocated, resized and freed, in that order" '80000 80000 80000' \
	"$(lives 2001 3001)"

rm out.rep
check "a child that is forked while a thread is in the recorder does not wait for it" \
	timeout 20 kheap record -o out.rep "$allocator" fork-beside-thread
equal "each child's block ends with it, and the parent keeps its own" '50 0 50, 1 1 0' \
	"$(lives 4002 4002), $(lives 4001 4003)"
matches "and the thread loses no call" '^([1-9][0-9]*) \1 \1$' "$(lives 2001 3001)"

run kheap record -o out.rep.gz sh -c 'cat; echo "$1" >&2; exit 3' sh --help <<<typed
equal "the program keeps its streams, options and status" '3 typed --help' "$status $out $err"
check "a name in .gz is compressed" gzip -t out.rep.gz
equal "it gets no descriptor of ours" "$(ls /proc/self/fd)" "$(kheap record -o out.rep ls /proc/self/fd)"
matches "the user's own preload stays" ':libm.so.6$' \
	"$(LD_PRELOAD=libm.so.6 kheap record -o out.rep printenv LD_PRELOAD)"
check "a limit on address space" bash -c 'ulimit -v 500000; kheap record -o out.rep "$0"' "$allocator"

run kheap record -o out.rep sh -c 'kill -TERM $PPID; exec sleep 60'
equal "a signal to the recorder ends the program" 143 "$status"
check "and the trace is written" grep -q '^a ' out.rep

echo precious >allocator.rep
run kheap record "$allocator"
equal "the default name spares an older trace" 'precious 13' \
	"$(cat allocator.rep) $(sed -n 3p allocator-2.rep)"

mkdir -p 'my prefix/bin' 'my prefix/lib'
cp "$top/build/user/bin/kheap" 'my prefix/bin'
refuses "a missing library" 'cannot open .*libkheap-record.so' 'my prefix/bin/kheap' record true
cp -r "$top/build/user/lib/kheap" 'my prefix/lib'
'my prefix/bin/kheap' record -o installed.rep "$allocator"
check "installed, under a name with a space" cmp installed.rep allocator-2.rep

refuses "a static program" 'linked statically' kheap record -o static.rep "$allocator-static"
run kheap record -o absent.rep ./absent
equal "no such program" '127 kheap: cannot run ./absent: No such file or directory' "$status $err"
check "neither leaves a file" test ! -e static.rep -a ! -e absent.rep
refuses "a bad path" 'cannot write no/x.rep' kheap record -o no/x.rep touch ran
check "is found before the program runs" test ! -e ran

finish
