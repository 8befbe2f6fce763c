# SPDX-License-Identifier: GPL-2.0

.PHONY: test-all
test-all: ## Set up, and test on every kernel, compiler and package (or PARTS="PART...")
	@tools/selftests/everywhere/run $(PARTS)

.PHONY: coverage
coverage: ## Set up, run the guests' tests, and list the module's lines that none ran
	@tools/selftests/run --guests-only --kernel gcov
