# SPDX-License-Identifier: GPL-2.0
# Documentation/reclaim.rst explains this.

.PHONY: bench-reclaim

bench-reclaim: ## Time compaction beside memmove, and collection beside libgc
	@$(SETUP) tool libgc-dev >&2
	@$(MAKE) -s -C tools O='$(CURDIR)/build/user' bench-reclaim >&2
	@if [ "$$($(VM) --print-accel)" = kvm ]; then how=; else how='--kernel native'; fi; \
	$(BENCH_VM) $$how env ONLY='$(ONLY)' tools/bench/reclaim/measure </dev/null
