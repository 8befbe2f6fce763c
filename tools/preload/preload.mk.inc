# SPDX-License-Identifier: GPL-2.0
# `kheap record` looks for this in ../lib/kheap from its own folder, installed or not.

PRELOAD := $(O)/lib/kheap/libkheap-record.so

all: $(PRELOAD)

# It goes into other people's programs, which have no sanitizer's runtime.
$(PRELOAD): $(wildcard preload/*.[ch])
	$(call announce,CC)
	$(Q)$(CC) $(filter-out -fsanitize%,$(ALL_CFLAGS) $(LDFLAGS)) -fPIC -shared -o $@ \
		$(filter %.c,$^) -ldl
