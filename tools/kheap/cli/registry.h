/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lists that the linker assembles, so that a command or a script step is added
 * by adding a file. Each list is a section of pointers, in no promised order,
 * which the linker puts between __start_LIST and __stop_LIST.
 */
#ifndef KHEAP_REGISTRY_H
#define KHEAP_REGISTRY_H

#include <glib.h>

#define REGISTRY_ADD(list, object) \
	static const void *const G_PASTE(list, __COUNTER__) \
	__attribute__((used, section(#list))) = &(object)

#define registry_count(list) ((size_t)(__stop_##list - __start_##list))
#define registry_entry(list, index) (__start_##list[index])

/* A copy of the list, ending in NULL, in the order of the names that its objects start with. */
#define registry_sorted(list) sort_by_name(__start_##list, registry_count(list))
void *sort_by_name(const void *objects, size_t count);

#endif
