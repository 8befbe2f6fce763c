# SPDX-License-Identifier: GPL-2.0
# The program of `make bench-frames`.

$(O)/bench/calls: $(O)/obj/bench/frames/calls.o $(O)/lib/libkheap.a
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PACKAGE_LIBS) $(LDLIBS)
