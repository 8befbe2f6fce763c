# SPDX-License-Identifier: GPL-2.0

.PHONY: man
man: tool ## Write the man page, build/user/kheap.1
	tools/packaging/make-man build/user/bin/kheap >build/user/kheap.1
