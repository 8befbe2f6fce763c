# SPDX-License-Identifier: GPL-2.0
# The programs that the tests need, for tools/Makefile.

TEST_DIR := $(O)/selftests
TEST_SOURCES := $(wildcard selftests/*/*_test.c)

.PHONY: selftests compat fuzzers
.SECONDARY: $(call objects,$(TEST_SOURCES))

selftests: $(TEST_SOURCES:%.c=$(O)/%) compat \
	$(addprefix $(TEST_DIR)/,stress/stress stress/reload tool/hello reclaim/trees) \
	$(TEST_DIR)/tool/capture $(TEST_DIR)/trace/buffers \
	$(addprefix $(TEST_DIR)/helpers/,allocator allocator-static \
		broken_check.so failing_copy.so failing_malloc.so pointers.so signal_at_sync.so)

$(TEST_DIR)/%_test: $(O)/obj/selftests/%_test.o $(O)/lib/libkheap.a
	$(call link)

$(TEST_DIR)/stress/stress: $(call objects,$(addprefix selftests/stress/, \
	main.c verify.c room.c random_calls.c random_input.c share.c))
$(TEST_DIR)/stress/reload: $(O)/obj/selftests/stress/reload.o
$(TEST_DIR)/stress/stress $(TEST_DIR)/stress/reload: $(O)/lib/libkheap.a
	$(call link)

# The grader runs on the host, so a build for another architecture leaves it out.
selftests: $(if $(PKG_CONFIG_SYSROOT_DIR),,grader $(TEST_DIR)/helpers/without)

$(TEST_DIR)/helpers/without: $(O)/obj/selftests/helpers/without.o
	$(call link,-lseccomp)

# The solution of lab 1, which a student's hand-out does not have.
selftests: $(if $(wildcard lab/solutions/1/client.c),$(O)/lab/client)

$(O)/lab/client: $(O)/obj/lab/solutions/1/client.o
	$(call link)

# The manual's examples. hello is linked as a user's program would be, with the shared library.
$(TEST_DIR)/tool/hello: ../Documentation/examples/hello.c $(O)/lib/$(SONAME)
	$(call announce,CC)
	$(Q)$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $< -L$(O)/lib -lkheap -Wl,-rpath,'$$ORIGIN/../../lib'

$(TEST_DIR)/reclaim/trees: ../Documentation/examples/trees.c
$(TEST_DIR)/tool/capture: ../Documentation/examples/capture.c
$(TEST_DIR)/trace/buffers: ../Documentation/examples/buffers.c
$(addprefix $(TEST_DIR)/,reclaim/trees tool/capture trace/buffers): $(O)/lib/libkheap.a
	$(call announce,CC)
	$(Q)$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(filter %.a,$^)

# The helpers of shell tests are not optimised, so that each call to malloc stays.
HELPER_CFLAGS = $(filter-out -fsanitize%,$(ALL_CFLAGS)) -O0 -fno-builtin -U_FORTIFY_SOURCE -pthread

$(TEST_DIR)/helpers/allocator-static: HELPER_CFLAGS += -static
$(TEST_DIR)/helpers/allocator $(TEST_DIR)/helpers/allocator-static: selftests/helpers/allocator.c
	$(call announce,CC)
	$(Q)$(CC) $(HELPER_CFLAGS) -o $@ $<

$(TEST_DIR)/helpers/%.so: selftests/helpers/%.c ../include/uapi/kheap.h
	$(call announce,CC)
	$(Q)$(CC) $(HELPER_CFLAGS) -fPIC -shared -o $@ $<

# The tests of the ioctls that carry pointers, built again as 32-bit programs.
GUEST_ARCH ?= $(shell uname -m)
COMPAT_TRIPLET = $(shell . vm/arch/$(GUEST_ARCH).sh && echo $$compat_triplet)
COMPAT_TESTS := ioctl/batch ioctl/block ioctl/mmap frame/ioctl reclaim/mapping

compat:
	$(Q)$(MAKE) O=$(O)/compat CC=$(COMPAT_TRIPLET)-gcc CFLAGS=-O1 \
		LDFLAGS='-static -z max-page-size=65536' \
		$(COMPAT_TESTS:%=$(O)/compat/selftests/%_test)

# These need clang and the flags that fuzz/run gives it, and so an O of their own.
FUZZERS := $(patsubst selftests/fuzz/%.c,$(O)/%,$(wildcard selftests/fuzz/*_fuzz.c))
FUZZED := $(filter $(addprefix $(O)/obj/kheap/,cli/% frame/% heap/% map/% script/%),$(TOOL_OBJECTS))

fuzzers: $(FUZZERS)

$(FUZZERS): $(O)/%: $(O)/obj/selftests/fuzz/%.o $(O)/obj/selftests/fuzz/fuzz.o \
		$(FUZZED) $(COMMON_OBJECTS) $(LIB_OBJECTS)
	$(call link,-fsanitize=fuzzer $(PACKAGE_LIBS))
