# SPDX-License-Identifier: GPL-2.0

$(O)/obj/kheap/out_of_memory.o: ALL_CFLAGS += $(if $(filter -fsanitize%,$(CFLAGS)),-DSANITIZED)
