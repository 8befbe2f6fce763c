# SPDX-License-Identifier: GPL-2.0
# The targets that install, package and document, for the top Makefile.

.PHONY: install install-tool install-module deb man docs

KERNEL_RELEASE = $(shell cut -d'"' -f2 '$(KDIR)/include/generated/utsrelease.h')
KERNEL_MODULES = $(DESTDIR)/lib/modules/$(KERNEL_RELEASE)
PREFIX ?= /usr/local

# The sources of the example drivers, as paths from Documentation/.
EXAMPLE_DRIVERS = $(patsubst Documentation/%,%,$(filter-out %.mod.c, \
	$(wildcard $(addprefix Documentation/examples/*/,*.[ch] Kbuild Makefile dkms.conf))))

install: install-tool ## Install the tool under PREFIX, and the module for KDIR; both in DESTDIR
ifeq ($(wildcard $(KDIR)/Makefile),)
	@echo 'The module is not installed: there are no kernel headers in $(KDIR).' >&2
else
install: install-module
endif

install-tool: tool
	@$(MAKE) $(IN_TOOLS) install
	for file in $(EXAMPLE_DRIVERS); do \
		install -Dm644 Documentation/$$file '$(DESTDIR)$(PREFIX)/share/kheap/'$$file || exit; \
	done

# Not Kbuild's modules_install, which skips depmod with a distribution's headers.
# A driver needs the headers and symbols of this very build, so each kernel has its own.
install-module: module
	install -Dm644 -t '$(KERNEL_MODULES)/updates' kheap.ko
	rm -rf '$(KERNEL_MODULES)/kheap'
	for file in Module.symvers include/*/*.h; do \
		install -Dm644 $$file '$(KERNEL_MODULES)/kheap/'$$file || exit; \
	done
	$(if $(DESTDIR),,depmod '$(KERNEL_RELEASE)')

deb: ## Set up, and build the DKMS and tools packages in build/deb
	@tools/packaging/make-deb

man: tool ## Write the man page, build/user/kheap.1
	tools/packaging/make-man build/user/bin/kheap >build/user/kheap.1

docs: ## Set up, and build the manual in build/docs
	@tools/packaging/make-docs
