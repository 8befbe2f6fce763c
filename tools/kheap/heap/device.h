/* SPDX-License-Identifier: GPL-2.0 */
/* Calls to the module. If one fails, it prints the cause and a remedy, and exits. */
#ifndef KHEAP_DEVICE_H
#define KHEAP_DEVICE_H

#include <glib.h>
#include <libkheap.h>

/* A descriptor that is bound to no heap. */
int device_connect(void);

/* A descriptor that is bound to the named heap. */
int device_open_heap(const char *name);

/* Exits for @err, from opening or destroying the named heap. */
G_NORETURN void device_fail_heap(const char *name, int err);

struct kheap_region_info device_region(void);
struct kheap_info device_info(int heap);

/* The registered policies, as an array of struct kheap_policy_info. Do not free it. */
const GArray *device_policies(void);

/* The policy that a description starts with, or NULL. */
const struct kheap_policy_info *device_policy(const char *description);

/* All of a heap's blocks and holes, as an array of struct kheap_extent. */
GArray *device_extents(int heap);

#endif
