#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `make install` puts everything under DESTDIR and PREFIX, and it works from there.
. "$(dirname "$0")/../tap.sh"

staged="$scratch/a stage"
prefix=$staged/opt/kheap

run env -u MAKEFLAGS make -s -C "$top" install DESTDIR="$staged" PREFIX=/opt/kheap KDIR=/nonexistent
matches "with no headers it says that it left the module out" '^0 The module is not' "$status $err"
prints "nothing lies outside the prefix" "" find "$staged" ! -type d ! -path "$prefix/*"
for file in lib/udev/rules.d/60-kheap.rules share/bash-completion/completions/kheap \
	share/man/man1/kheap.1 share/kheap/examples/driver/{kheap_example.c,Kbuild,Makefile,dkms.conf}; do
	check "there is $file" test -s "$prefix/$file"
done
check "the recorder finds its library" "$prefix/bin/kheap" record -o "$scratch/ls.rep" -- ls

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
equal "pkg-config knows the version" "$("$prefix/bin/kheap" --version)" \
	"kheap $(pkg-config --modversion libkheap)"

ln -s "$staged" "$scratch/root"
read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$scratch/root pkg-config --cflags --libs libkheap)
check "a client builds" cc -include libkheap_frame.h -include libkheap_reclaim.h \
	"$top/Documentation/examples/hello.c" -o "$scratch/hello" "${flags[@]}"
matches "and needs the soname" 'NEEDED +libkheap\.so\.0$' "$(objdump -p "$scratch/hello")"
finish
