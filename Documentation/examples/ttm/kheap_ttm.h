/* SPDX-License-Identifier: GPL-2.0 */
/* A graphics driver calls these in the place of ttm_range_man_init() and ttm_range_man_fini(). */
#ifndef _KHEAP_TTM_H
#define _KHEAP_TTM_H

#include <drm/ttm/ttm_device.h>

int kheap_ttm_init(struct ttm_device *device, unsigned int type, const char *name, u64 size);
int kheap_ttm_fini(struct ttm_device *device, unsigned int type);

#endif /* _KHEAP_TTM_H */
