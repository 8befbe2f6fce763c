# SPDX-License-Identifier: GPL-2.0

selftests: $(O)/selftests/reclaim/trees

$(O)/selftests/reclaim/trees: ../Documentation/examples/trees.c $(O)/lib/libkheap.a
	$(call announce,CC)
	$(Q)$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^
