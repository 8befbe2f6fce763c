/* SPDX-License-Identifier: GPL-2.0 */
/* The DRM buddy under its first names. Later kernels call it gpu_buddy. */
#ifndef _KHEAP_PROBE_DRM_BUDDY_H
#define _KHEAP_PROBE_DRM_BUDDY_H

#include <drm/drm_buddy.h>

#ifdef GPU_BUDDY_MAX_ORDER
#define drm_buddy			gpu_buddy
#define drm_buddy_block			gpu_buddy_block
#define drm_buddy_init			gpu_buddy_init
#define drm_buddy_fini			gpu_buddy_fini
#define drm_buddy_alloc_blocks		gpu_buddy_alloc_blocks
#define drm_buddy_block_trim		gpu_buddy_block_trim
#define drm_buddy_free_block		gpu_buddy_free_block
#define drm_buddy_free_list		gpu_buddy_free_list
#define drm_buddy_block_offset		gpu_buddy_block_offset
#define drm_buddy_block_size		gpu_buddy_block_size
#define DRM_BUDDY_HEADER_STATE		GPU_BUDDY_HEADER_STATE
#define DRM_BUDDY_ALLOCATED		GPU_BUDDY_ALLOCATED
#define DRM_BUDDY_SPLIT			GPU_BUDDY_SPLIT
#define DRM_BUDDY_RANGE_ALLOCATION	GPU_BUDDY_RANGE_ALLOCATION
#define DRM_BUDDY_TOPDOWN_ALLOCATION	GPU_BUDDY_TOPDOWN_ALLOCATION
#define DRM_BUDDY_TRIM_DISABLE		GPU_BUDDY_TRIM_DISABLE
#endif

#endif /* _KHEAP_PROBE_DRM_BUDDY_H */
