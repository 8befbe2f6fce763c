# SPDX-License-Identifier: GPL-2.0
#
# make -C tools O=DIR            DIR/bin/kheap and DIR/lib/
# make -C tools O=DIR grader     DIR/lab/grader
# make -C tools O=DIR selftests  DIR/selftests/GROUP/NAME_test
#
# Sources are found by wildcard, so a new file needs no line here.

O ?= $(abspath ../build/tools)
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

PACKAGES := glib-2.0 json-c libedit zlib
PACKAGE_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
# GLib's interface as Debian 12 has it, whichever GLib is here.
PACKAGE_CFLAGS += -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74
PACKAGE_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm

ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra \
	-I../include/uapi -Ilib -iquote . -iquote kheap $(PACKAGE_CFLAGS) $(CPPFLAGS) $(CFLAGS)

objects = $(patsubst %.c,$(O)/obj/%.o,$(1))
LIB_OBJECTS := $(call objects,$(wildcard lib/*.c))
COMMON_OBJECTS := $(call objects,$(sort $(wildcard common/*.c common/*/*.c)))
TOOL_OBJECTS := $(call objects,$(sort $(wildcard kheap/*.c kheap/*/*.c)))
SONAME := libkheap.so.0
# `kheap record` looks for this in ../lib/kheap from its own folder, installed or not.
PRELOAD := $(O)/lib/kheap/libkheap-record.so

ifneq ($(V),1)
Q := @
endif
# Begins a recipe: names the target and makes its folder.
announce = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-7s %s\n' $(1) $(@:$(O)/%=%);) \
	mkdir -p $(@D)

# The whole recipe of a program that is linked from its prerequisites.
define link
$(call announce,LD)
$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^) $(filter %.a,$^) $(1) $(LDLIBS)
endef

.PHONY: all clean grader install bench-reclaim print-cflags
.DELETE_ON_ERROR:

all: $(O)/bin/kheap $(O)/lib/$(SONAME) $(O)/lib/libkheap.a $(PRELOAD)

clean:
	$(RM) -r $(addprefix $(O)/,bench bin compat lab lib obj selftests)

print-cflags:
	@echo $(ALL_CFLAGS)

$(O)/obj/%.o: %.c Makefile
	$(call announce,CC)
	$(Q)$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# libkheap

$(LIB_OBJECTS): ALL_CFLAGS += -fPIC

$(O)/lib/libkheap.a: $(LIB_OBJECTS)
	$(call announce,AR)
	$(Q)$(RM) $@ && $(AR) rcs $@ $^

$(O)/lib/$(SONAME): $(LIB_OBJECTS)
	$(call announce,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -o $@ $^
	$(Q)ln -sf $(SONAME) $(@D)/libkheap.so

# The command, and the library with which it records a program

$(O)/bin/kheap: $(TOOL_OBJECTS) $(COMMON_OBJECTS) $(O)/lib/libkheap.a
	$(call link,$(PACKAGE_LIBS))

# A fused multiply and add, as on arm64, would round seeded traces and pictures differently.
$(TOOL_OBJECTS) $(COMMON_OBJECTS): ALL_CFLAGS += -ffp-contract=off

$(O)/obj/common/out_of_memory.o: ALL_CFLAGS += $(if $(filter -fsanitize%,$(CFLAGS)),-DSANITIZED)

# The assembler includes these, so the compiler does not list them.
$(O)/obj/kheap/report/html.o: kheap/report/report.css kheap/report/report.js

# It goes into other people's programs, which have no sanitizer's runtime.
$(PRELOAD): $(wildcard preload/*.[ch])
	$(call announce,CC)
	$(Q)$(CC) $(filter-out -fsanitize%,$(ALL_CFLAGS) $(LDFLAGS)) -fPIC -shared -o $@ \
		$(filter %.c,$^) -ldl

# The grader, and its agent in the guest

grader: $(O)/lab/grader $(O)/lab/confine $(O)/lab/agent $(O)/lab/check-tinyheap

$(O)/lab/grader: $(call objects,$(wildcard lab/grade/*.c)) $(COMMON_OBJECTS) $(O)/lib/libkheap.a
	$(call link,$(PACKAGE_LIBS) -larchive)

$(O)/lab/confine: $(O)/obj/lab/confine.o
	$(call link,-lseccomp)

$(O)/lab/agent: $(O)/obj/lab/guest/agent.o
$(O)/lab/check-tinyheap: $(call objects,$(wildcard lab/guest/tinyheap/*.c))
$(O)/lab/agent $(O)/lab/check-tinyheap:
	$(call announce,LD)
	$(Q)$(CC) -static -s -o $@ $^

# The benchmarks' programs

bench-reclaim: $(O)/bench/libgc_pause $(O)/bench/waking

$(O)/bench/user: $(call objects,$(wildcard bench/user/*.c))
$(O)/bench/buffers: $(O)/obj/bench/share/buffers.o
$(O)/bench/calls: $(O)/obj/bench/frames/calls.o
$(O)/bench/waking: $(O)/obj/bench/reclaim/waking.o
$(O)/bench/libgc_pause: $(O)/obj/bench/reclaim/libgc_pause.o
$(O)/bench/libgc_pause: LDLIBS += -lgc
$(addprefix $(O)/bench/,user buffers calls waking libgc_pause): $(O)/lib/libkheap.a
	$(call link,$(PACKAGE_LIBS))

# Installing

install: all
	install -Dm755 -t '$(DESTDIR)$(PREFIX)/bin' $(O)/bin/kheap
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/lib/kheap' $(PRELOAD)
	install -Dm644 -t '$(DESTDIR)$(LIBDIR)' $(O)/lib/$(SONAME) $(O)/lib/libkheap.a
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libkheap.so'
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/include' ../include/uapi/*.h lib/libkheap*.h
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/lib/udev/rules.d' packaging/60-kheap.rules
	install -Dm644 packaging/completion.sh \
		'$(DESTDIR)$(PREFIX)/share/bash-completion/completions/kheap'
	page=$$(packaging/make-man $(O)/bin/kheap) && printf '%s\n' "$$page" | \
		install -Dm644 /dev/stdin '$(DESTDIR)$(PREFIX)/share/man/man1/kheap.1'
	printf '%s\n' 'prefix=$(PREFIX)' 'libdir=$(LIBDIR)' \
		"version=$$($(O)/bin/kheap --version | cut -d' ' -f2)" | cat - packaging/libkheap.pc.in | \
		install -Dm644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/libkheap.pc'
	$(if $(DESTDIR),,test "$$(id -u)" != 0 || ldconfig)

include selftests/programs.mk
-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
