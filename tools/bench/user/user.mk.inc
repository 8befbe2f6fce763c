# SPDX-License-Identifier: GPL-2.0

$(O)/bench/user: $(call objects,$(wildcard bench/user/*.c)) $(O)/lib/libkheap.a
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)
