# SPDX-License-Identifier: GPL-2.0
# Documentation/frames.rst explains this.

.PHONY: bench-frames

bench-frames: ## Count instructions for the stack policy, and for calls at two depths
	@$(SETUP) tool >&2
	@$(MAKE) -s -C tools O='$(CURDIR)/build/user' '$(CURDIR)/build/user/bench/calls' >&2
	@$(BENCH_VM) --icount env ONLY='$(ONLY)' tools/bench/frames/measure </dev/null
