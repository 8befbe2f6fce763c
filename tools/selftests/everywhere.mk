# SPDX-License-Identifier: GPL-2.0

.PHONY: test-all
test-all: ## Set up, and test on every kernel, compiler and package (or PARTS="PART...")
	@tools/selftests/everywhere/run $(PARTS)
