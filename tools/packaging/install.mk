# SPDX-License-Identifier: GPL-2.0

KERNEL_RELEASE = $(shell cut -d'"' -f2 '$(KDIR)/include/generated/utsrelease.h')

.PHONY: install install-tool install-module deb

install: install-tool ## Install the tool under PREFIX, and the module for KDIR; both in DESTDIR
ifeq ($(wildcard $(KDIR)/Makefile),)
	@echo 'The module is not installed: there are no kernel headers in $(KDIR).' >&2
else
install: install-module
endif

install-tool: tool
	@$(MAKE) -C tools O='$(CURDIR)/build/user' install

# Not Kbuild's modules_install, which skips depmod with a distribution's headers.
install-module: module
	install -Dm644 -t '$(DESTDIR)/lib/modules/$(KERNEL_RELEASE)/updates' kheap.ko
	$(if $(DESTDIR),,depmod '$(KERNEL_RELEASE)')

deb: ## Set up, and build the DKMS and tools packages in build/deb
	@tools/packaging/make-deb
