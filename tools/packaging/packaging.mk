# SPDX-License-Identifier: GPL-2.0
# The targets that install, package and document, for the top Makefile.

.PHONY: install install-tool install-module deb man docs

KERNEL_RELEASE = $(shell cut -d'"' -f2 '$(KDIR)/include/generated/utsrelease.h')

install: install-tool ## Install the tool under PREFIX, and the module for KDIR; both in DESTDIR
ifeq ($(wildcard $(KDIR)/Makefile),)
	@echo 'The module is not installed: there are no kernel headers in $(KDIR).' >&2
else
install: install-module
endif

install-tool: tool
	@$(MAKE) $(IN_TOOLS) install

# Not Kbuild's modules_install, which skips depmod with a distribution's headers.
install-module: module
	install -Dm644 -t '$(DESTDIR)/lib/modules/$(KERNEL_RELEASE)/updates' kheap.ko
	$(if $(DESTDIR),,depmod '$(KERNEL_RELEASE)')

deb: ## Set up, and build the DKMS and tools packages in build/deb
	@tools/packaging/make-deb

man: tool ## Write the man page, build/user/kheap.1
	tools/packaging/make-man build/user/bin/kheap >build/user/kheap.1

docs: ## Set up, and build the manual in build/docs
	@tools/packaging/make-docs
