# SPDX-License-Identifier: GPL-2.0
# Programs that shell tests need. Unoptimised, so that each call to malloc stays.

HELPERS := $(O)/selftests/helpers
HELPER_CFLAGS = $(filter-out -fsanitize%,$(ALL_CFLAGS)) -O0 -fno-builtin -U_FORTIFY_SOURCE -pthread

selftests: $(addprefix $(HELPERS)/,allocator allocator-static \
	broken_check.so failing_malloc.so signal_at_sync.so)

$(HELPERS)/allocator-static: HELPER_CFLAGS += -static
$(HELPERS)/allocator $(HELPERS)/allocator-static: selftests/helpers/allocator.c
	$(call announce,CC)
	$(Q)$(CC) $(HELPER_CFLAGS) -o $@ $<

$(HELPERS)/%.so: selftests/helpers/%.c ../include/uapi/kheap.h
	$(call announce,CC)
	$(Q)$(CC) $(HELPER_CFLAGS) -fPIC -shared -o $@ $<
