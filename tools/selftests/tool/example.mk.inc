# SPDX-License-Identifier: GPL-2.0
# The manual's client, linked as a user's would be: against the shared library.

selftests: $(O)/selftests/tool/hello

$(O)/selftests/tool/hello: ../Documentation/examples/hello.c $(O)/lib/$(SONAME)
	$(call announce,CC)
	$(Q)$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $< -L$(O)/lib -lkheap -Wl,-rpath,'$$ORIGIN/../../lib'
