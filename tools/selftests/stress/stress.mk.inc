# SPDX-License-Identifier: GPL-2.0

STRESS_SOURCES := $(addprefix selftests/stress/,main.c verify.c random_calls.c random_input.c)

selftests: $(O)/selftests/stress/stress $(O)/selftests/stress/reload

$(O)/selftests/stress/stress: $(call objects,$(STRESS_SOURCES))
$(O)/selftests/stress/reload: $(call objects,selftests/stress/reload.c)
$(O)/selftests/stress/stress $(O)/selftests/stress/reload: $(O)/lib/libkheap.a
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^)
