# SPDX-License-Identifier: GPL-2.0
# The targets that test, for the top Makefile. Documentation/testing.rst explains them.

.PHONY: test test-all coverage stress test-labs test-mutants test-browser fuzz

test: ## Set up, and run every test (or TESTS="PATTERN...")
	@tools/selftests/run $(TESTS)

test-all: ## Set up, and test on every kernel, compiler and package (or PARTS="PART...")
	@tools/selftests/everywhere/run $(PARTS)

coverage: ## Set up, run the guests' tests, and list the module's lines that none ran
	@tools/selftests/run --guests-only --kernel gcov

stress: ## Stress the module under KASAN and KCSAN (SEED=, OPERATIONS=, SECONDS_MAX=, PARTS=)
	@$(SETUP) tool
	@tools/selftests/stress/run $(PARTS)

test-labs: ## Prove the grader on solutions, skeletons and planted faults
	@tools/selftests/labs/prove

test-mutants: ## Mutate the labs' solutions, and see that each mutant loses marks (LABS="N...")
	@nice tools/selftests/labs/mutants/run $(LABS)

FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(patsubst tools/selftests/fuzz/%_fuzz.c,%,$(wildcard tools/selftests/fuzz/*_fuzz.c))

test-browser: ## Use the HTML report in headless Chromium
	@$(if $(CHROMIUM),,command -v chromium >/dev/null || $(SETUP) chromium)
	@tools/selftests/trace/browser

fuzz: ## Fuzz each parser for FUZZ_SECONDS
	@$(SETUP) tool clang libclang-rt-dev
	@for target in $(FUZZ_TARGETS); do \
		tools/selftests/fuzz/run $$target -max_total_time=$(FUZZ_SECONDS) || exit; done
