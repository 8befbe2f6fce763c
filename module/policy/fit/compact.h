/* SPDX-License-Identifier: GPL-2.0 */
/* Compaction, for the policies that can move blocks. */
#ifndef _KHEAP_COMPACT_H
#define _KHEAP_COMPACT_H

#include <kheap/policy.h>

int kheap_fit_compact(struct kheap_arena *arena, struct kheap_mover *mover);
bool kheap_fit_compact_helps(struct kheap_arena *arena, struct kheap_mover *mover,
			     const struct kheap_request *request);

int kheap_buddy_compact(struct kheap_arena *arena, struct kheap_mover *mover);
bool kheap_buddy_compact_helps(struct kheap_arena *arena, struct kheap_mover *mover,
			       const struct kheap_request *request);

#endif /* _KHEAP_COMPACT_H */
