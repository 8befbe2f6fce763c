// SPDX-License-Identifier: GPL-2.0
/* The ioctls on whole heaps: making or opening one, which binds the file to it, and destroying. */
#include "ioctl.h"

#define TERMINATED(text) memchr(text, '\0', sizeof(text))

/* Bind the file to the heap that @get makes or finds, unless it has one. */
static int bind(struct kheap_file *file, struct kheap *(*get)(void *request), void *request)
{
	struct kheap *heap;

	if (mutex_lock_killable(&file->bind_lock))
		return -EINTR;
	heap = file->heap ? ERR_PTR(-EBUSY) : get(request);
	if (!IS_ERR(heap))
		smp_store_release(&file->heap, heap); /* Pairs with kheap_of_file(). */
	mutex_unlock(&file->bind_lock);
	return PTR_ERR_OR_ZERO(heap);
}

static struct kheap *create_heap(void *request)
{
	struct kheap_create *create = request;
	struct kheap_spec spec = {
		.name = create->name,
		.description = create->description,
		.bare = create->flags & KHEAP_CREATE_BARE,
		.journal = create->flags & KHEAP_CREATE_EXPLAIN,
	};
	struct kheap_why why;
	struct kheap *heap = kheap_heap_create(&spec, &why);

	if (IS_ERR(heap))
		strscpy(create->why, why.text, sizeof(create->why));
	return heap;
}

long kheap_ioctl_create(struct kheap_file *file, void __user *arg)
{
	char __user *why = ((struct kheap_create __user *)arg)->why;
	struct kheap_create create;
	int err;

	/* Clearing @why first also finds a bad pointer while there is nothing to undo. */
	if (copy_from_user(&create, arg, sizeof(create)) || clear_user(why, sizeof(create.why)))
		return -EFAULT;
	if ((create.flags & ~(KHEAP_CREATE_BARE | KHEAP_CREATE_EXPLAIN)) || create.pad ||
	    !TERMINATED(create.name) || !TERMINATED(create.description))
		return -EINVAL;
	memset(create.why, 0, sizeof(create.why));
	err = bind(file, create_heap, &create);
	if (err && copy_to_user(why, create.why, sizeof(create.why)))
		return -EFAULT;
	return err;
}

static int get_name(struct kheap_name *name, const void __user *arg)
{
	if (copy_from_user(name, arg, sizeof(*name)))
		return -EFAULT;
	return TERMINATED(name->name) ? 0 : -EINVAL;
}

static struct kheap *open_heap(void *name)
{
	return kheap_open(name);
}

long kheap_ioctl_open(struct kheap_file *file, void __user *arg)
{
	struct kheap_name name;

	return get_name(&name, arg) ?: bind(file, open_heap, name.name);
}

int kheap_destroy_named(const char *name)
{
	struct kheap *heap = kheap_open(name);
	int err;

	if (IS_ERR(heap))
		return PTR_ERR(heap);
	err = kheap_heap_destroy(heap);
	kheap_put(heap);
	return err;
}

long kheap_ioctl_destroy(struct kheap_file *file, void __user *arg)
{
	struct kheap *own = kheap_of_file(file);
	struct kheap_name name;
	int err = get_name(&name, arg);

	if (err)
		return err;
	if (name.name[0])
		return kheap_destroy_named(name.name);
	return own ? kheap_heap_destroy(own) : -EBADFD;
}
