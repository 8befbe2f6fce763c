# SPDX-License-Identifier: GPL-2.0

.PHONY: doctor test-labs

doctor: ## Say what this machine lacks for the guests and the grader
	@tools/lab/doctor

test-labs: ## Prove the grader on solutions, skeletons and planted faults
	@tools/selftests/labs/prove
