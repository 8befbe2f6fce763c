# SPDX-License-Identifier: GPL-2.0
# Documentation/performance.rst explains these. ONLY=zones,kmalloc picks allocators.

TRACES ?= $(wildcard tools/bench/traces/*.rep.gz)
FORMAT ?= table
ONLY ?=

BENCH_VM = $(VM) --extras --append init_on_alloc=0 --timeout 3600
BENCH_RUN = env ONLY='$(ONLY)' FORMAT='$(FORMAT)' tools/bench/measure

.PHONY: bench bench-count bench-growth bench-scaling bench-user bench-setup

bench-setup:
	@$(SETUP) jq >&2

bench: bench-setup ## Time TRACES on every policy and rival, at native speed (FORMAT=json)
	@if [ "$$($(VM) --print-accel)" = kvm ]; then how=; \
	elif ! $(BENCH_VM) --kernel native --build-only; then exit 1; \
	elif $(BENCH_VM) --kernel native --timeout 60 true </dev/null; then how='--kernel native'; \
	else echo 'Neither KVM nor User-Mode Linux works here: counting instructions instead.' >&2; \
		how=--icount; fi; \
	$(BENCH_VM) $$how $(BENCH_RUN) replay $(TRACES) </dev/null

bench-count: bench-setup ## The same in instructions, on the stock kernel
	@$(BENCH_VM) --icount $(BENCH_RUN) replay $(TRACES) </dev/null

bench-growth: ## Count instructions with 1,000 and 1,000,000 live blocks
	@$(BENCH_VM) --icount $(BENCH_RUN) growth </dev/null

bench-user: ONLY = buddy,first-fit,best-fit,tlsf,zones,cluster
bench-user: bench-setup ## Count the instructions in ioctls, batches and /proc
	@$(VM) --build-only
	@$(MAKE) -s -C tools O='$(CURDIR)/build/user' '$(CURDIR)/build/user/bench/user'
	@$(BENCH_VM) --icount $(BENCH_RUN) user build/user/bench/user $(firstword $(TRACES)) </dev/null

bench-scaling: ## Compare one CPU with two on a zones heap
	@$(BENCH_VM) --cpus 2 $(BENCH_RUN) scaling </dev/null
