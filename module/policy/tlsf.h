/* SPDX-License-Identifier: GPL-2.0 */
/* What zones needs to put its runs and large blocks in a tlsf. The state is struct fit_bins. */
#ifndef _KHEAP_TLSF_H
#define _KHEAP_TLSF_H

#include "bins.h"

int kheap_tlsf_init(struct kheap_arena *arena, unsigned int step_bits);
int kheap_tlsf_free(struct kheap_arena *arena, struct kheap_request *request);
struct fit_block *kheap_tlsf_find(struct fit *fit, u64 size, u64 align);
int kheap_tlsf_place(struct kheap_arena *arena, struct fit_block *hole,
		     struct kheap_request *request);

#endif /* _KHEAP_TLSF_H */
