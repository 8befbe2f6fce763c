/* SPDX-License-Identifier: GPL-2.0 */
/* What Linux 6.12 has and 6.1 lacks, for the code that maps memory. */
#ifndef _KHEAP_COMPAT_H
#define _KHEAP_COMPAT_H

#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sched/coredump.h>

/* This mask came with these functions, in 6.3. */
#ifndef VM_LOCKED_MASK
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

/* This flag came with this function, in 6.10. */
#ifndef MMF_TOPDOWN
static inline unsigned long mm_get_unmapped_area(struct mm_struct *mm, struct file *file,
						 unsigned long address, unsigned long length,
						 unsigned long pgoff, unsigned long flags)
{
	return mm->get_unmapped_area(file, address, length, pgoff, flags);
}
#endif

#endif /* _KHEAP_COMPAT_H */
