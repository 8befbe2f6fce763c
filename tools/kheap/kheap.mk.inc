# SPDX-License-Identifier: GPL-2.0

# A fused multiply and add, as on arm64, would round seeded traces and pictures differently.
$(TOOL_OBJECTS): ALL_CFLAGS += -ffp-contract=off
