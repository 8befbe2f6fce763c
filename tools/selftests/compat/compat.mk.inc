# SPDX-License-Identifier: GPL-2.0
# The tests of the ioctls that carry pointers, built again as 32-bit programs.

GUEST_ARCH ?= $(shell uname -m)
COMPAT_TRIPLET = $(shell . vm/arch/$(GUEST_ARCH).sh && echo $$compat_triplet)
COMPAT_TESTS := ioctl/batch ioctl/block ioctl/mmap frame/ioctl reclaim/mapping

.PHONY: compat
selftests: compat

compat:
	$(Q)$(MAKE) O=$(O)/compat CC=$(COMPAT_TRIPLET)-gcc CFLAGS=-O1 \
		LDFLAGS='-static -z max-page-size=65536' \
		$(COMPAT_TESTS:%=$(O)/compat/selftests/%_test)
