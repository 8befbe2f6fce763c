// SPDX-License-Identifier: GPL-2.0
/* The ioctl that exports a block as a dma-buf. */
#include <linux/file.h>

#include "export/export.h"
#include "ioctl.h"

/* Returns the new descriptor. It is reserved first, so that no export has to be undone. */
static int export_as_fd(struct kheap *heap, const struct kheap_export *request,
			struct kheap_why *why)
{
	unsigned int mode = request->flags & O_ACCMODE;
	struct file *buffer;
	int fd;

	if ((request->flags & ~(O_ACCMODE | O_CLOEXEC)) || mode == O_ACCMODE || request->pad)
		return kheap_refuse(why, -EINVAL, "the flags are an access mode, and O_CLOEXEC");
	fd = get_unused_fd_flags(request->flags);
	if (fd < 0)
		return fd;
	buffer = kheap_dma_buf_create(heap, request->handle, mode, why);
	if (IS_ERR(buffer)) {
		put_unused_fd(fd);
		return PTR_ERR(buffer);
	}
	fd_install(fd, buffer);
	return fd;
}

long kheap_ioctl_export(struct kheap_file *file, void __user *arg)
{
	struct kheap_export __user *answer = arg;
	struct kheap_export request;
	struct kheap_why why = {};
	int result;

	if (copy_from_user(&request, arg, offsetof(struct kheap_export, why)))
		return -EFAULT;
	result = export_as_fd(file->heap, &request, &why);
	return result < 0 ? kheap_answer(result, answer->why, why.text, sizeof(why.text)) : result;
}
