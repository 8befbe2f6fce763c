#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is asked of podman or docker on a host that is not Debian. The engine is a mock.
# shellcheck disable=SC2016
. "$(dirname "$0")/../tap.sh"

cd "$scratch" || exit
mkdir bin home
# Only these are on the path, so no real engine can be reached.
for program in bash cat cksum cut dirname env id make realpath sed sh stat uname; do
	ln -s "$(command -v $program)" bin
done
printf '#!/bin/sh\nexit 1\n' >bin/grep
cat >engine <<'END'
#!/bin/sh
case $1 in
info) echo "$ABOUT"; echo end; [ "$ABOUT" != down ] ;;
image) [ -e "$HOME/built" ] ;;
build) echo "$*" >>"$HOME/built" ;;
run) printf %s "${0##*/}"; printf ' [%s]' "$@"; exit "${STATUS:-0}" ;;
esac
END
chmod +x engine bin/grep

# The mock grep finds no Debian in /etc/os-release.
elsewhere() {
	env -u KHEAP_CONTAINER PATH="$scratch/bin" HOME="$scratch/home" "$@"
}

refuses "with no engine, the remedy is named" 'install podman or docker' \
	elsewhere make -sC "$top" demo
cp engine bin/docker
refuses "so it is if the engine is not running" 'Start it' \
	elsewhere ABOUT=down "$top/tools/vm/kheap-vm" true

run elsewhere make -sC "$top" demo
matches "make demo uses docker" '^docker \[run\] .*/kheap-vm\] \[tools/demo\]$' "$out"
matches "as the user" "\[--user\] \[$(id -u):$(id -g)\]" "$out"
lacks "with no privilege" 'privileged|cap-add|unconfined' echo "$out"
run elsewhere ABOUT='  rootless' make -sC "$top" test TESTS=kunit
matches "so does make test" '/selftests/run\] \[kunit\]$' "$out"
lacks "a rootless engine's root is the user already" '\[--user\]' echo "$out"
equal "the image is built once" 1 "$(grep -c "Containerfile $top/tools\$" home/built)"

cp engine bin/podman
run elsewhere STATUS=3 KHEAP_ARCH=aarch64 "$top/tools/lab/kheap-grade" --lab 2 'a b' '' '$x'
matches "podman comes first, and gets each word as it is" \
	'^podman .*/kheap-grade\] \[--lab\] \[2\] \[a b\] \[\] \[\$x\]$' "$out"
equal "the status comes back" 3 "$status"
for part in "[$top:$top]" "[$scratch/home:$scratch/home]" "[--workdir] [$PWD]" '[--read-only]' \
	'[--env] [KHEAP_ARCH]' ':/var/cache/kheap]'; do
	check "it is given ${part//$scratch/SCRATCH}" grep -F -- "$part" <<<"$out"
done
run elsewhere KHEAP_CONTAINER=docker "$top/tools/lab/kheap-lab" start 2
matches "KHEAP_CONTAINER names the engine" '^docker .*\[start\] \[2\]$' "$out"
run elsewhere KHEAP_CONTAINER=no "$top/tools/vm/container" --needed
equal "or says that there is to be none" 1 "$status"
finish
