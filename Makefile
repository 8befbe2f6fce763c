# SPDX-License-Identifier: GPL-2.0
# The front door. Kbuild describes the module, and tools/Makefile the programs.

KDIR ?= /lib/modules/$(shell uname -r)/build
VM := tools/vm/kheap-vm

# `$(SETUP) PACKAGE...` in a recipe installs whichever of them are missing.
SETUP := tools/vm/setup

# `$(MAKE) $(IN_TOOLS) TARGET` makes a target of tools/Makefile.
IN_TOOLS = -C tools O='$(CURDIR)/build/user'

MAKEFLAGS += --no-print-directory

.PHONY: all module tool demo shell doctor compile-commands lint clean help

all: module tool ## Build kheap.ko against KDIR, and the tool in build/user

module: ## Build only kheap.ko
	@test -e '$(KDIR)/Makefile' || { \
		echo 'There are no kernel headers in $(KDIR).'; \
		echo 'Install them (apt install linux-headers-$$(uname -r)), name a kernel tree'; \
		echo 'with KDIR=, or run `make demo`, which needs none and uses a guest.'; \
		exit 1; } >&2
	$(MAKE) -C '$(KDIR)' M='$(CURDIR)' modules

tool: ## Build only the tool and its libraries
	@$(MAKE) $(IN_TOOLS) || { \
		echo 'If a library is missing, `$(SETUP) tool` installs it.' >&2; exit 1; }

demo: ## Set up, boot a guest and compare the policies
	@$(VM) tools/demo

shell: ## Set up, and open a shell in a guest with kheap loaded
	@$(VM)

doctor: ## Say what this machine lacks for the guests and the grader
	@tools/lab/doctor

compile-commands: ## Set up, and write compile_commands.json for clangd
	@tools/compile-commands

lint: ## Run checkpatch, sparse, W=1, shellcheck and Sphinx
	@.ci/lint

clean: ## Remove what was built here; the cache of kernels stays
	rm -rf build compile_commands.json
	if test -e '$(KDIR)/Makefile'; then $(MAKE) -C '$(KDIR)' M='$(CURDIR)' clean; fi

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include tools/selftests/tests.mk
include tools/packaging/packaging.mk
include tools/bench/bench.mk
