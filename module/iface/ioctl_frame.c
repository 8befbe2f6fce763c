// SPDX-License-Identifier: GPL-2.0
/* The ioctls on activation records. */
#include <linux/slab.h>

#include "frame/frame.h"
#include "ioctl.h"

static long declare(struct kheap *heap, struct kheap_procedure *procedure,
		    struct kheap_variable *variables, void __user *arg)
{
	void __user *theirs = u64_to_user_ptr(procedure->variables);
	size_t size = procedure->count * sizeof(*variables);
	int err = kheap_copy_in_writable(variables, theirs, size);

	if (err)
		return err;
	err = kheap_call(heap, kheap_frame_declare(heap, procedure, variables));
	return kheap_answer(err, arg, procedure, sizeof(*procedure)) ?:
	       kheap_copy_out(theirs, variables, size);
}

long kheap_ioctl_declare(struct kheap_file *file, void __user *arg)
{
	struct kheap_procedure procedure;
	struct kheap_variable *variables;
	long err = kheap_copy_in_writable(&procedure, arg, sizeof(procedure));

	if (err || procedure.pad)
		return err ?: -EINVAL;
	if (procedure.count > KHEAP_VARIABLES_MAX)
		return -E2BIG;
	variables = kmalloc_array(procedure.count, sizeof(*variables), GFP_KERNEL_ACCOUNT);
	if (!variables)
		return -ENOMEM;
	err = declare(file->heap, &procedure, variables, arg);
	kfree(variables);
	return err;
}

long kheap_ioctl_param(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_param param;
	int err = kheap_copy_in_writable(&param, arg, sizeof(param));

	if (err || param.pad)
		return err ?: -EINVAL;
	err = kheap_call(heap, kheap_frame_param(heap, &param));
	return kheap_answer(err, arg, &param, sizeof(param));
}

long kheap_ioctl_call(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_call call;
	int err = kheap_copy_in_writable(&call, arg, sizeof(call));

	if (err)
		return err;
	err = kheap_call(heap, kheap_frame_call(heap, &call));
	return kheap_answer(err, arg, &call, sizeof(call));
}

long kheap_ioctl_return(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_return ret;
	int err = kheap_copy_in_writable(&ret, arg, sizeof(ret));

	if (err)
		return err;
	err = kheap_call(heap, kheap_frame_return(heap, &ret));
	return kheap_answer(err, arg, &ret, sizeof(ret));
}

static bool is_valid_access(const struct kheap_access *access)
{
	return !(access->flags & ~KHEAP_ACCESS_DYNAMIC) &&
	       memchr(access->name, '\0', sizeof(access->name));
}

long kheap_ioctl_load(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_access access;
	int err = kheap_copy_in_writable(&access, arg, sizeof(access));

	if (err || !is_valid_access(&access))
		return err ?: -EINVAL;
	err = kheap_call(heap, kheap_frame_load(heap, &access));
	return kheap_answer(err, arg, &access, sizeof(access));
}

long kheap_ioctl_store(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_access access;
	int err = kheap_copy_in_writable(&access, arg, sizeof(access));

	if (err || !is_valid_access(&access))
		return err ?: -EINVAL;
	err = kheap_call(heap, kheap_frame_store(heap, &access));
	return kheap_answer(err, arg, &access, sizeof(access));
}

long kheap_ioctl_array(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_array array;
	int err = kheap_copy_in_writable(&array, arg, sizeof(array));

	if (err || array.pad)
		return err ?: -EINVAL;
	err = kheap_call(heap, kheap_frame_array(heap, &array));
	return kheap_answer(err, arg, &array, sizeof(array));
}

long kheap_ioctl_closure(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_closure closure;
	int err = kheap_copy_in_writable(&closure, arg, sizeof(closure));

	if (err)
		return err;
	err = kheap_call(heap, kheap_frame_closure(heap, &closure));
	return kheap_answer(err, arg, &closure, sizeof(closure));
}

long kheap_ioctl_activity(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_activity activity;
	int err = kheap_copy_in_writable(&activity, arg, sizeof(activity));

	if (err)
		return err;
	err = kheap_call(heap, kheap_frame_activity(heap, &activity));
	return kheap_answer(err, arg, &activity, sizeof(activity));
}

long kheap_ioctl_record(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_field *fields;
	struct kheap_record record;
	long err = kheap_copy_in(&record, arg, sizeof(record));

	if (err)
		return err;
	record.count = min_t(u32, record.count, KHEAP_FIELDS_MAX);
	fields = kvmalloc_array(record.count, sizeof(*fields), GFP_KERNEL_ACCOUNT);
	if (!fields)
		return -ENOMEM;
	err = kheap_call(heap, kheap_frame_record(heap, &record, fields));
	err = kheap_answer(err, arg, &record, sizeof(record)) ?:
	      kheap_copy_out(u64_to_user_ptr(record.fields), fields,
			     record.count * sizeof(*fields));
	kvfree(fields);
	return err;
}
