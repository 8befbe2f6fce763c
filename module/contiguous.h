/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_CONTIGUOUS_H
#define _KHEAP_CONTIGUOUS_H

int kheap_contiguous_alloc(unsigned long pages, unsigned long *pfn);
void kheap_contiguous_free(unsigned long pfn, unsigned long pages);

#endif /* _KHEAP_CONTIGUOUS_H */
