#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# After `make compile-commands`, clangd understands the module, the tool and a lab's folder.
. "$(dirname "$0")/../tap.sh"

# A copy of the checkout gets the lab, and keeps the build out of the real one.
cd "$top" || exit
tar -c --exclude={'*.o','*.ko','*.mod.c',solutions,skeletons,traces} Kbuild Makefile include module tools |
	tar -x -C "$scratch"
tools/lab/kheap-lab start 2 "$scratch/lab2"
cd "$scratch" || exit

understands() {
	clangd --check="$1" --check-lines=1
}

refuses "without the commands it cannot find the kernel's headers" 'file not found' understands lab2/fit.c
check "make compile-commands" make compile-commands
for file in module/main.c tools/kheap/main.c lab2/fit.c; do
	check "$file is understood" understands $file
done
finish
