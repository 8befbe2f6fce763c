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

#endif
