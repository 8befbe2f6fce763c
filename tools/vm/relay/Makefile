# SPDX-License-Identifier: GPL-2.0
# Static, so that the guest's end depends on none of the host's files.

all: $(O)/relay-host $(O)/relay-guest

$(O)/relay-guest: CC = $(CROSS_COMPILE)gcc

$(O)/relay-%: %.c frame.c frame.h Makefile
	$(CC) -O2 -Wall -Wextra -D_GNU_SOURCE -static -pthread -o $@ $< frame.c

.PHONY: all
