/* SPDX-License-Identifier: GPL-2.0 */
/* index=list, which each of the four sequential fits can use in place of its tree. */
#ifndef _KHEAP_FIT_LIST_H
#define _KHEAP_FIT_LIST_H

#include "fit.h"

struct fit_list {
	struct fit fit;
	struct list_head holes;
};

/* A sequential fit's state is the list's or its own. */
#define FIT_STATE_SIZE(type) \
	(sizeof(type) > sizeof(struct fit_list) ? sizeof(type) : sizeof(struct fit_list))

int kheap_list_init(struct kheap_arena *arena);
int kheap_list_alloc(struct kheap_arena *arena, struct kheap_request *request, enum kheap_fit rule);
int kheap_list_free(struct kheap_arena *arena, struct kheap_request *request);

#endif /* _KHEAP_FIT_LIST_H */
