# SPDX-License-Identifier: GPL-2.0

.PHONY: stress

stress: ## Stress the module under KASAN and KCSAN (SEED=, OPERATIONS=, SECONDS_MAX=, PARTS=)
	@$(SETUP) tool
	@tools/selftests/stress/run $(PARTS)
