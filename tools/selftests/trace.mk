# SPDX-License-Identifier: GPL-2.0
# Checks of traces and reports that are too slow, or need too much, for `make test`.

FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= $(patsubst tools/selftests/fuzz/%_fuzz.c,%,$(wildcard tools/selftests/fuzz/*_fuzz.c))

.PHONY: test-browser fuzz bench-read

test-browser: ## Use the HTML report in headless Chromium
	@$(if $(CHROMIUM),,command -v chromium >/dev/null || $(SETUP) chromium)
	@tools/selftests/trace/browser

fuzz: ## Fuzz each parser for FUZZ_SECONDS
	@$(SETUP) tool clang libclang-rt-dev
	@for target in $(FUZZ_TARGETS); do \
		tools/selftests/fuzz/run $$target -max_total_time=$(FUZZ_SECONDS) || exit; done

bench-read: ## Measure how fast traces are read, at 1 and 10 million lines
	@$(SETUP) tool time
	@$(MAKE) -s tool
	@tools/selftests/trace/speed
