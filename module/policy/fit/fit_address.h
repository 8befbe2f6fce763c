/* SPDX-License-Identifier: GPL-2.0 */
/* The index of holes by address, for a policy that builds on it. */
#ifndef _KHEAP_FIT_ADDRESS_H
#define _KHEAP_FIT_ADDRESS_H

#include "fit.h"

struct fit_address {
	struct fit fit;
	struct rb_root holes;
};

int kheap_address_init(struct kheap_arena *arena, struct kheap_why *why);
struct fit_block *kheap_address_find_first(struct fit *fit, u64 size, u64 align);

#endif /* _KHEAP_FIT_ADDRESS_H */
