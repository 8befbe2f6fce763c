// SPDX-License-Identifier: GPL-2.0
/* The ioctls of uapi/kheap_frame.h. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "frame/frame.h"
#include "heap/charge.h"
#include "iface_frame.h"

/* Answers follow changes that cannot be undone, so writing @arg back finds a read-only one. */
static int get(void *request, void __user *arg, size_t size)
{
	return copy_from_user(request, arg, size) || copy_to_user(arg, request, size) ? -EFAULT : 0;
}

/* Leave the heap, and answer even if the call was refused, since that may say why. */
static long finish(struct kheap *heap, int err, const void *request, void __user *arg, size_t size)
{
	err = kheap_blame(heap, err);
	kheap_leave(heap);
	return copy_to_user(arg, request, size) ? -EFAULT : err;
}

#define GET(request, arg) get(&(request), arg, sizeof(request))
#define FINISH(heap, err, request, arg) finish(heap, err, &(request), arg, sizeof(request))

static int enter_if(struct kheap *heap, bool valid)
{
	return valid ? kheap_enter(heap) : -EINVAL;
}

long kheap_ioctl_seal(struct kheap *heap, void __user *arg)
{
	int err = kheap_enter(heap);

	if (err)
		return err;
	err = kheap_seal_locked(heap);
	kheap_leave(heap);
	return err;
}

long kheap_ioctl_mark(struct kheap *heap, void __user *arg)
{
	struct kheap_mark mark = {};

	return kheap_enter(heap) ?: FINISH(heap, kheap_handle_mark(heap, &mark), mark, arg);
}

long kheap_ioctl_release(struct kheap *heap, void __user *arg)
{
	struct kheap_release release;

	return GET(release, arg) ?: kheap_enter(heap) ?:
	       FINISH(heap, kheap_handle_release(heap, &release), release, arg);
}

static long declare(struct kheap *heap, struct kheap_procedure *procedure,
		    struct kheap_variable *variables, void __user *arg)
{
	void __user *theirs = u64_to_user_ptr(procedure->variables);
	size_t size = procedure->count * sizeof(*variables);
	int err = get(variables, theirs, size) ?: kheap_enter(heap);

	if (err)
		return err;
	err = FINISH(heap, kheap_frame_declare(heap, procedure, variables), *procedure, arg);
	return !err && copy_to_user(theirs, variables, size) ? -EFAULT : err;
}

long kheap_ioctl_declare(struct kheap *heap, void __user *arg)
{
	struct kheap_procedure procedure;
	struct kheap_variable *variables;
	long err = GET(procedure, arg);

	if (err)
		return err;
	if (procedure.pad)
		return -EINVAL;
	if (procedure.count > KHEAP_VARIABLES_MAX)
		return -E2BIG;
	variables = kmalloc_array(procedure.count, sizeof(*variables), GFP_KERNEL_ACCOUNT);
	if (!variables)
		return -ENOMEM;
	err = declare(heap, &procedure, variables, arg);
	kfree(variables);
	return err;
}

long kheap_ioctl_param(struct kheap *heap, void __user *arg)
{
	struct kheap_param param;

	return GET(param, arg) ?: enter_if(heap, !param.pad) ?:
	       FINISH(heap, kheap_frame_param(heap, &param), param, arg);
}

long kheap_ioctl_call(struct kheap *heap, void __user *arg)
{
	struct kheap_call call;

	return GET(call, arg) ?: kheap_enter(heap) ?:
	       FINISH(heap, kheap_frame_call(heap, &call), call, arg);
}

long kheap_ioctl_return(struct kheap *heap, void __user *arg)
{
	struct kheap_return ret;

	return GET(ret, arg) ?: kheap_enter(heap) ?:
	       FINISH(heap, kheap_frame_return(heap, &ret), ret, arg);
}

static bool is_valid_access(const struct kheap_access *access)
{
	return !(access->flags & ~KHEAP_ACCESS_DYNAMIC) &&
	       memchr(access->name, '\0', sizeof(access->name));
}

long kheap_ioctl_load(struct kheap *heap, void __user *arg)
{
	struct kheap_access access;

	return GET(access, arg) ?: enter_if(heap, is_valid_access(&access)) ?:
	       FINISH(heap, kheap_frame_load(heap, &access), access, arg);
}

long kheap_ioctl_store(struct kheap *heap, void __user *arg)
{
	struct kheap_access access;

	return GET(access, arg) ?: enter_if(heap, is_valid_access(&access)) ?:
	       FINISH(heap, kheap_frame_store(heap, &access), access, arg);
}

long kheap_ioctl_array(struct kheap *heap, void __user *arg)
{
	struct kheap_array array;

	return GET(array, arg) ?: enter_if(heap, !array.pad) ?:
	       FINISH(heap, kheap_frame_array(heap, &array), array, arg);
}

long kheap_ioctl_closure(struct kheap *heap, void __user *arg)
{
	struct kheap_closure closure;

	return GET(closure, arg) ?: kheap_enter(heap) ?:
	       FINISH(heap, kheap_frame_closure(heap, &closure), closure, arg);
}

long kheap_ioctl_activity(struct kheap *heap, void __user *arg)
{
	struct kheap_activity activity;

	return GET(activity, arg) ?: kheap_enter(heap) ?:
	       FINISH(heap, kheap_frame_activity(heap, &activity), activity, arg);
}

long kheap_ioctl_record(struct kheap *heap, void __user *arg)
{
	struct kheap_field *fields;
	struct kheap_record record;
	long err = GET(record, arg);

	if (err)
		return err;
	record.count = min_t(u32, record.count, KHEAP_FIELDS_MAX);
	fields = kvmalloc_array(record.count, sizeof(*fields), GFP_KERNEL_ACCOUNT);
	if (!fields)
		return -ENOMEM;
	err = kheap_enter(heap) ?:
	      FINISH(heap, kheap_frame_record(heap, &record, fields), record, arg);
	if (!err && copy_to_user(u64_to_user_ptr(record.fields), fields,
				 record.count * sizeof(*fields)))
		err = -EFAULT;
	kvfree(fields);
	return err;
}
