# SPDX-License-Identifier: GPL-2.0
# The programs of `make bench-reclaim`. Only that target needs libgc.

.PHONY: bench-reclaim
bench-reclaim: $(O)/bench/libgc_pause $(O)/bench/waking

$(O)/bench/libgc_pause: LDLIBS += -lgc

$(O)/bench/libgc_pause $(O)/bench/waking: $(O)/bench/%: $(O)/obj/bench/reclaim/%.o $(O)/lib/libkheap.a
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PACKAGE_LIBS) $(LDLIBS)
