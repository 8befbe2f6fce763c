# SPDX-License-Identifier: GPL-2.0
#
# make -C tools O=DIR            DIR/bin/kheap and DIR/lib/libkheap.*
# make -C tools O=DIR selftests  DIR/selftests/GROUP/NAME_test
#
# Sources are found by wildcard. A folder that needs rules of its own puts them
# in a file called NAME.mk.inc, and may add prerequisites to `all`.

O ?= $(abspath ../build/tools)
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

PACKAGES := glib-2.0 json-c libedit zlib
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
# GLib's interface as Debian 12 has it, whichever GLib is here.
PACKAGE_CFLAGS += -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm

ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra \
	-I../include/uapi -Ilib -Ikheap $(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS)

objects = $(patsubst %.c,$(O)/obj/%.o,$(1))
LIB_OBJECTS := $(call objects,$(wildcard lib/*.c))
TOOL_OBJECTS := $(call objects,$(sort $(shell find kheap -name '*.c')))
SELFTESTS := $(patsubst %.c,$(O)/%,$(wildcard selftests/*/*_test.c))
SONAME := libkheap.so.0

ifneq ($(V),1)
Q := @
endif
# Begins a recipe: names the target and makes its folder.
announce = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-7s %s\n' $(1) $(@:$(O)/%=%);) \
	mkdir -p $(@D)

.PHONY: all selftests clean
.DELETE_ON_ERROR:
.SECONDARY: $(call objects,$(wildcard selftests/*/*_test.c))

all: $(O)/bin/kheap $(O)/lib/$(SONAME) $(O)/lib/libkheap.a

selftests: $(SELFTESTS)

clean:
	$(RM) -r $(addprefix $(O)/,bin lib obj selftests)

$(O)/obj/%.o: %.c Makefile
	$(call announce,CC)
	$(Q)$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(LIB_OBJECTS): ALL_CFLAGS += -fPIC

$(O)/lib/libkheap.a: $(LIB_OBJECTS)
	$(call announce,AR)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

$(O)/lib/$(SONAME): $(LIB_OBJECTS)
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -o $@ $^
	$(Q)ln -sf $(SONAME) $(@D)/libkheap.so

$(O)/bin/kheap: $(TOOL_OBJECTS) $(O)/lib/libkheap.a
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PACKAGE_LIBS) $(LDLIBS)

$(O)/selftests/%_test: $(O)/obj/selftests/%_test.o $(O)/lib/libkheap.a
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS)

-include $(sort $(shell find . -name '*.mk.inc'))
-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
