// SPDX-License-Identifier: GPL-2.0
/* The one ioctl that gives away a physical address. */
#include <linux/capability.h>

#include "heap/physical.h"
#include "ioctl.h"

long kheap_ioctl_physical(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_physical physical;
	struct kheap_block block = {};

	if (!capable(CAP_SYS_RAWIO))
		return -EPERM;
	if (copy_from_user(&physical, arg, sizeof(physical)))
		return -EFAULT;
	block.handle = physical.handle;
	return kheap_call(heap, kheap_handle_physical(heap, &block, &physical.address)) ?:
	       kheap_copy_out(arg, &physical, sizeof(physical));
}
