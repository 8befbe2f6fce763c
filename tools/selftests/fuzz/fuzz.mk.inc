# SPDX-License-Identifier: GPL-2.0
# `fuzzers` needs clang and the flags that ./run gives it, in an O of its own.

FUZZERS := $(patsubst selftests/fuzz/%.c,$(O)/%,$(wildcard selftests/fuzz/*_fuzz.c))
UNFUZZED := $(addprefix $(O)/obj/kheap/,main.o gen/% record/% replay/% report/% shrink/%)

.PHONY: fuzzers
fuzzers: $(FUZZERS)

$(FUZZERS): $(O)/%: $(O)/obj/selftests/fuzz/%.o $(O)/obj/selftests/fuzz/fuzz.o \
		$(filter-out $(UNFUZZED),$(TOOL_OBJECTS)) $(LIB_OBJECTS)
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(PACKAGE_LIBS)
