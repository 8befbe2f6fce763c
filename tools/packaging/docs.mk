# SPDX-License-Identifier: GPL-2.0

.PHONY: docs
docs: ## Set up, and build the manual in build/docs
	@tools/packaging/make-docs
