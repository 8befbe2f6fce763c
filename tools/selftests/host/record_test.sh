#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
. "$(dirname "$0")/../tap.sh"
PATH=$top/build/user/bin:$PATH
allocator=$top/build/user/selftests/helpers/allocator
cd "$scratch" || exit
# Root puts its log in TMPDIR only if other users can reach that.
chmod 711 .
mkdir -m 711 tmp
export TMPDIR=$scratch/tmp

# The exit status, then the operations.
recorded() {
	kheap record -o out.rep "${@:2}" -- "$allocator" "$1"
	echo "$?,$(tail -n +5 out.rep | paste -sd,)"
}

prints "each kind of call, but not one that fails" \
	'0,a 0 1001,r 0 1002,f 0,a 1 1003,f 1,a 2 1004,f 2,a 3 1024,f 3,a 4 1005,f 4,a 5 1006,f 5' \
	recorded calls --plain
equal "the header" '1 6 13 1024' "$(head -4 out.rep | xargs)"
matches "alignments above malloc's own are kept" '1024 align=64,.*1005 align=128,.*1006 align=256' \
	"$(recorded calls)"
prints "a smaller one leaves the trace plain" '0,a 0 6001' recorded align
prints "unless --alignments is given" '0,a 0 6001 align=16' recorded align --alignments
refuses "which --plain contradicts" 'only one of' kheap record --plain --alignments true
prints "_exit loses nothing" '7,a 0 5001' recorded exit
prints "nor does SIGKILL" '137,a 0 5001' recorded kill
prints "exec frees the old program's blocks" '7,a 0 5001,f 0,a 1 5001' recorded exec
prints "a child has blocks of its own, which end with it" '0,a 0 4001,a 1 4002,f 1,r 0 4003' \
	recorded fork
prints "--no-children" '0,a 0 4001,r 0 4003' recorded fork --no-children

# lives FIRST SECOND: counts the blocks allocated with one size, resized to the other, and freed.
lives() {
	awk -v first="$1" -v second="$2" '$1 == "a" && $3 == first { size[$2] = $3; a++ }
		$1 == "r" && $3 == second && size[$2] == first { size[$2] = $3; r++ }
		$1 == "f" && size[$2] == second { f++ }
		END { print a + 0, r + 0, f + 0 }' out.rep
}

recorded threads >/dev/null
prints "threads: every block is allocated, resized and freed, in that order" '80000 80000 80000' \
	lives 2001 3001

rm out.rep
check "a child that is forked while a thread is in the recorder does not wait for it" \
	timeout 20 kheap record -o out.rep "$allocator" fork-beside-thread
equal "each child's block ends with it, and the parent keeps its own" '50 0 50, 1 1 0' \
	"$(lives 4002 4002), $(lives 4001 4003)"
prints "the children go round the log past the stopped thread" '1000000 0 1000000' lives 4004 4004
matches "and the thread loses no call" '^([1-9][0-9]*) \1 \1$' "$(lives 2001 3001)"

run kheap record -o out.rep.gz sh -c 'cat; echo "$1" >&2; exit 3' sh --help <<<typed
equal "the program keeps its streams, options and status" '3 typed --help' "$status $out $err"
check "a name in .gz is compressed" gzip -t out.rep.gz
prints "it gets no descriptor of ours" "$(ls /proc/self/fd)" kheap record -o out.rep ls /proc/self/fd
matches "the user's own preload stays" ':libm.so.6$' \
	"$(LD_PRELOAD=libm.so.6 kheap record -o out.rep printenv LD_PRELOAD)"

check "a limit on address space" bash -c 'ulimit -v 100000; kheap record -o out.rep "$0" threads' "$allocator"
prints "loses nothing" '80000 80000 80000' lives 2001 3001
check "a limit that a child sets" kheap record -o out.rep sh -c 'ulimit -v 8000; "$0"' "$allocator"
prints "does not hide it" '1 1 1' lives 1001 1002
prints "nor does closing every descriptor" '7,a 0 5001,f 0,a 1 5001' recorded close

# The exit status, how many blocks of 5001 bytes the trace has, and the messages less their pids.
followed() {
	rm -f out.rep
	run kheap record -o out.rep "$@"
	echo "$status $(grep -sc ' 5001$' out.rep)${err:+ }${err/ (process +([0-9]))/}"
}

shopt -s extglob
cp "$allocator" "$allocator-static" .
missed='kheap: warning: could not follow'
bare='LD_PRELOAD or KHEAP_RECORD_LOG was taken from its environment'
here=$(pwd -P)
for way in execl execle execlp execv execvp fexecve execveat posix_spawn posix_spawnp system popen; do
	name=$here/allocator
	[[ $way != system && $way != popen ]] || name=/bin/sh
	prints "a program run by $way is followed" '7 1' followed ./allocator run $way
	prints "or named, if it has no environment" "7 0 $missed $name: $bare" \
		followed ./allocator run-bare $way
done
matches "env -i, with the process's id" "^$missed $here/allocator \(process [0-9]+\): $bare" \
	"$(kheap record -o out.rep env -i ./allocator 2>&1)"
prints "a static child, named once however often it runs" \
	"0 0 $missed $here/allocator-static and 1 more of that name: it is linked statically" \
	followed sh -c './allocator-static; ./allocator-static'
prints "but not with --no-children" '0 0' followed --no-children sh -c './allocator-static; :'
matches "a program that does not start is not missed" '^127 0 env: [^:]*: No such file or directory$' \
	"$(followed env ./absent)"
matches "a child that cannot open the log" "^7 0 $missed $here/allocator: it could not open" \
	"$(followed sh -c 'rm "$KHEAP_RECORD_LOG"; ./allocator exit')"

echo 'void free(void *); char *strdup(const char *); int main(void) { free(strdup("")); return 9; }' >main.c
for compiler in gcc clang; do
	$compiler -fsanitize=address -o sanitized main.c
	prints "$compiler's sanitizer runs, and is named" \
		"9 0 $missed ./sanitized: it is built with a sanitizer, which has its own allocator" \
		followed sh -c './sanitized'
done
clang -fsanitize=undefined -o undefined -D_GNU_SOURCE "$top/tools/selftests/helpers/allocator.c"
prints "a sanitizer with no allocator is no obstacle" '7 1' followed ./undefined exit
echo 'char pool[99]; void *malloc(unsigned long n) { return pool; } void free(void *p) {}' >own.c
gcc -o own main.c own.c
prints "a malloc of the program's own" "9 0 $missed ./own: it has a malloc of its own" followed sh -c ./own
prints "is not one that calls the C library's" '0 0' followed kheap gen --ops 1 -o /dev/null
kheap record -o quiet.rep sh -c './allocator-static; ./allocator' 2>&-
prints "with standard error closed, no warning gets into the trace" 1 grep -c ' 1001$' quiet.rep

mkfifo go
run kheap record -o out.rep bash -c \
	'(read -r <go; for ((i = 0; i < 20000; i++)); do x=$i; done; echo "$x" >go) >&- 2>&- & echo $! >pid'
matches "a child that outlives the recorder is named" "^0 .*bash left process $(<pid) running" \
	"$status $err"
check "the trace says that it ended early" grep -qx truncated=1 out.rep
prints "and the child does not wait for room in the log" 19999 timeout 60 sh -c 'echo >go; cat go'
prints "nor does a program whose recorder is killed" 19999 timeout 60 sh -c '"$@" | cat' sh \
	env TMPDIR="$scratch" kheap record -o killed.rep \
	bash -c 'kill -KILL $PPID; for ((i = 0; i < 20000; i++)); do x=$i; done; echo "$x"
		[[ $LD_PRELOAD != /var/cache/libkheap-record-* ]] || rm "${LD_PRELOAD%%:*}"'

# The orphan ends before the program does. The recorder's older child is not the program's.
sh -c 'read -r _ <go & exec "$@"' sh kheap record -o whole.rep timeout 60 \
	sh -c 'orphan=$(sh -c "true & echo \$!"); while kill -0 "$orphan" 2>&-; do sleep 0.1; done'
equal "an orphan that has ended is reaped, and leaves the trace whole" '0 0' \
	"$? $(grep -c truncated whole.rep)"
echo >go
kheap record -o late.rep sh -c '(while kill -0 $$ 2>&-; do :; done; exec ./allocator exit) &'
check "a helper that ends just after the program is recorded" grep -q ' 5001$' late.rep

TERM=xterm script -qc 'kheap record -o out.rep sleep 1 >/dev/null' shown >/dev/null
check "a long recording shows progress" grep -q 'recording: [0-9]* calls' shown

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

refuses "a static program" 'allocator-static .*linked statically' kheap record -o static.rep "$allocator-static"
run kheap record -o absent.rep ./absent
equal "no such program" '127 kheap: cannot run ./absent: No such file or directory' "$status $err"
check "neither leaves a file" test ! -e static.rep -a ! -e absent.rep
refuses "a bad path" 'cannot write no/x.rep' kheap record -o no/x.rep touch ran
check "is found before the program runs" test ! -e ran
prints "no log is left behind" '' ls -A tmp

finish
