/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_TESTABLE_H
#define _KHEAP_TESTABLE_H

#include <linux/build_bug.h>
#include <linux/export.h>

/* For the KUnit module alone. Linux 6.1 has no EXPORT_SYMBOL_IF_KUNIT. */
#if IS_ENABLED(CONFIG_KUNIT)
#define EXPORT_SYMBOL_FOR_TESTS(symbol) EXPORT_SYMBOL_GPL(symbol)
#else
#define EXPORT_SYMBOL_FOR_TESTS(symbol) static_assert(sizeof(typeof(symbol) *))
#endif

#endif /* _KHEAP_TESTABLE_H */
