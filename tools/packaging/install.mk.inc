# SPDX-License-Identifier: GPL-2.0

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

.PHONY: install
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
