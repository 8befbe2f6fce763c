# SPDX-License-Identifier: GPL-2.0
# The tests of the ioctls that carry pointers, built again as 32-bit programs.

COMPAT_TRIPLET = $(shell . vm/arch/$$(uname -m).sh && echo $$compat_triplet)
COMPAT_TESTS := ioctl/batch ioctl/block ioctl/mmap frame/ioctl reclaim/mapping

.PHONY: compat
selftests: compat

compat:
	$(Q)$(MAKE) O=$(O)/compat CC=$(COMPAT_TRIPLET)-gcc CFLAGS=-O1 LDFLAGS=-static \
		$(COMPAT_TESTS:%=$(O)/compat/selftests/%_test)
