# SPDX-License-Identifier: GPL-2.0
# The grader, which takes what it needs from the tool's objects, and its agent in the guest.

.PHONY: grader
grader: all $(O)/lab/grader $(O)/lab/agent

$(O)/lab/tool.a: $(filter-out %/kheap/main.o,$(TOOL_OBJECTS))
	$(call announce,AR)
	$(Q)$(RM) $@ && $(AR) rcsT $@ $^

$(O)/lab/grader: $(call objects,$(wildcard lab/grade/*.c)) $(O)/lab/tool.a $(O)/lib/libkheap.a
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PACKAGE_LIBS) $(LDLIBS)

$(O)/lab/agent: $(O)/obj/lab/guest/agent.o
	$(call announce,LD)
	$(Q)$(CC) -static -s -o $@ $^

selftests: grader $(patsubst lab/solutions/1/%.c,$(O)/lab/%,$(wildcard lab/solutions/1/*.c))

$(O)/lab/client: $(O)/obj/lab/solutions/1/client.o
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^
