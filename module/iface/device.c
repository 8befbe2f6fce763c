// SPDX-License-Identifier: GPL-2.0
/* /dev/kheap: files, their binding to a heap, and the switch over the ioctls. */
#include <linux/compat.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "iface.h"
#include "iface_frame.h"

#define TERMINATED(text) memchr(text, '\0', sizeof(text))

static int device_open(struct inode *inode, struct file *file)
{
	struct kheap_file *state = kzalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);

	if (!state)
		return -ENOMEM;
	mutex_init(&state->bind_lock);
	kheap_client_init(&state->client);
	file->private_data = state;
	return nonseekable_open(inode, file);
}

/* A mapping holds its file, so a private heap has none by now. */
static int device_release(struct inode *inode, struct file *file)
{
	struct kheap_file *state = file->private_data;

	if (state->heap) {
		if (!state->heap->name[0])
			kheap_heap_destroy(state->heap);
		kheap_client_release(state->heap, &state->client);
		kheap_put(state->heap);
	}
	kfree(state);
	return 0;
}

/* Bind the file to the heap that @get makes or finds, unless it has one. */
static int bind(struct kheap_file *state, struct kheap *(*get)(void *request), void *request)
{
	struct kheap *heap;

	if (mutex_lock_killable(&state->bind_lock))
		return -EINTR;
	heap = state->heap ? ERR_PTR(-EBUSY) : get(request);
	if (!IS_ERR(heap))
		smp_store_release(&state->heap, heap); /* Pairs with kheap_of_file(). */
	mutex_unlock(&state->bind_lock);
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

static long ioctl_create(struct kheap_file *state, struct kheap_create __user *arg)
{
	struct kheap_create create;
	int err;

	/* Clearing @why first also finds a bad pointer while there is nothing to undo. */
	if (copy_from_user(&create, arg, sizeof(create)) || clear_user(arg->why, sizeof(arg->why)))
		return -EFAULT;
	if ((create.flags & ~(KHEAP_CREATE_BARE | KHEAP_CREATE_EXPLAIN)) || create.pad ||
	    !TERMINATED(create.name) || !TERMINATED(create.description))
		return -EINVAL;
	memset(create.why, 0, sizeof(create.why));
	err = bind(state, create_heap, &create);
	if (err && copy_to_user(arg->why, create.why, sizeof(create.why)))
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

static long ioctl_open(struct kheap_file *state, const void __user *arg)
{
	struct kheap_name name;

	return get_name(&name, arg) ?: bind(state, open_heap, name.name);
}

int kheap_destroy_named(const char *name)
{
	struct kheap *heap = kheap_open(name);
	int err;

	if (IS_ERR(heap))
		return PTR_ERR(heap);
	err = kheap_heap_destroy_killable(heap);
	kheap_put(heap);
	return err;
}

static long ioctl_destroy(struct kheap *own, const void __user *arg)
{
	struct kheap_name name;
	int err = get_name(&name, arg);

	if (err)
		return err;
	if (name.name[0])
		return kheap_destroy_named(name.name);
	return own ? kheap_heap_destroy_killable(own) : -EBADFD;
}

/* The calls that need a file bound to a heap. */
static const struct heap_ioctl {
	unsigned int command;
	long (*function)(struct kheap *heap, void __user *arg);
	long (*on_file)(struct kheap_file *file, unsigned int command, void __user *arg);
} heap_ioctls[] = {
	[_IOC_NR(KHEAP_IOC_ALLOC)] = { KHEAP_IOC_ALLOC, .on_file = kheap_ioctl_alloc },
	[_IOC_NR(KHEAP_IOC_RESERVE)] = { KHEAP_IOC_RESERVE, kheap_ioctl_reserve },
	[_IOC_NR(KHEAP_IOC_REALLOC)] = { KHEAP_IOC_REALLOC, kheap_ioctl_realloc },
	[_IOC_NR(KHEAP_IOC_LOCATE)] = { KHEAP_IOC_LOCATE, kheap_ioctl_locate },
	[_IOC_NR(KHEAP_IOC_FREE)] = { KHEAP_IOC_FREE, kheap_ioctl_free },
	[_IOC_NR(KHEAP_IOC_BATCH)] = { KHEAP_IOC_BATCH, kheap_ioctl_batch },
	[_IOC_NR(KHEAP_IOC_READ)] = { KHEAP_IOC_READ, kheap_ioctl_read },
	[_IOC_NR(KHEAP_IOC_WRITE)] = { KHEAP_IOC_WRITE, kheap_ioctl_write },
	[_IOC_NR(KHEAP_IOC_INFO)] = { KHEAP_IOC_INFO, kheap_ioctl_info },
	[_IOC_NR(KHEAP_IOC_STATS)] = { KHEAP_IOC_STATS, kheap_ioctl_stats },
	[_IOC_NR(KHEAP_IOC_WALK)] = { KHEAP_IOC_WALK, kheap_ioctl_walk },
	[_IOC_NR(KHEAP_IOC_CHECK)] = { KHEAP_IOC_CHECK, kheap_ioctl_check },
	[_IOC_NR(KHEAP_IOC_EXPLAIN)] = { KHEAP_IOC_EXPLAIN, kheap_ioctl_explain },
	[_IOC_NR(KHEAP_IOC_COMPACT)] = { KHEAP_IOC_COMPACT, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_PIN)] = { KHEAP_IOC_PIN, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_UNPIN)] = { KHEAP_IOC_UNPIN, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_WAIT)] = { KHEAP_IOC_WAIT, .on_file = kheap_ioctl_wait },
	[_IOC_NR(KHEAP_IOC_CLAIM)] = { KHEAP_IOC_CLAIM, .on_file = kheap_ioctl_claim },
	[_IOC_NR(KHEAP_IOC_CANCEL)] = { KHEAP_IOC_CANCEL, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_LINK)] = { KHEAP_IOC_LINK, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_FOLLOW)] = { KHEAP_IOC_FOLLOW, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_ROOT)] = { KHEAP_IOC_ROOT, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_DROP)] = { KHEAP_IOC_DROP, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_COLLECT)] = { KHEAP_IOC_COLLECT, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_ROOTS)] = { KHEAP_IOC_ROOTS, .on_file = kheap_ioctl_reclaim },
	[_IOC_NR(KHEAP_IOC_SEAL)] = { KHEAP_IOC_SEAL, kheap_ioctl_seal },
	[_IOC_NR(KHEAP_IOC_MARK)] = { KHEAP_IOC_MARK, kheap_ioctl_mark },
	[_IOC_NR(KHEAP_IOC_RELEASE)] = { KHEAP_IOC_RELEASE, kheap_ioctl_release },
	[_IOC_NR(KHEAP_IOC_DECLARE)] = { KHEAP_IOC_DECLARE, kheap_ioctl_declare },
	[_IOC_NR(KHEAP_IOC_PARAM)] = { KHEAP_IOC_PARAM, kheap_ioctl_param },
	[_IOC_NR(KHEAP_IOC_CALL)] = { KHEAP_IOC_CALL, kheap_ioctl_call },
	[_IOC_NR(KHEAP_IOC_RETURN)] = { KHEAP_IOC_RETURN, kheap_ioctl_return },
	[_IOC_NR(KHEAP_IOC_LOAD)] = { KHEAP_IOC_LOAD, kheap_ioctl_load },
	[_IOC_NR(KHEAP_IOC_STORE)] = { KHEAP_IOC_STORE, kheap_ioctl_store },
	[_IOC_NR(KHEAP_IOC_ARRAY)] = { KHEAP_IOC_ARRAY, kheap_ioctl_array },
	[_IOC_NR(KHEAP_IOC_CLOSURE)] = { KHEAP_IOC_CLOSURE, kheap_ioctl_closure },
	[_IOC_NR(KHEAP_IOC_ACTIVITY)] = { KHEAP_IOC_ACTIVITY, kheap_ioctl_activity },
	[_IOC_NR(KHEAP_IOC_RECORD)] = { KHEAP_IOC_RECORD, kheap_ioctl_record },
};

static noinline long any_file_ioctl(struct file *file, unsigned int command, void __user *arg)
{
	switch (command) {
	case KHEAP_IOC_REGION:
		return kheap_ioctl_region(arg);
	case KHEAP_IOC_POLICY:
		return kheap_ioctl_policy(arg);
	case KHEAP_IOC_LIST:
		return kheap_ioctl_list(arg);
	case KHEAP_IOC_CREATE:
		return ioctl_create(file->private_data, arg);
	case KHEAP_IOC_OPEN:
		return ioctl_open(file->private_data, arg);
	case KHEAP_IOC_DESTROY:
		return ioctl_destroy(kheap_of_file(file), arg);
	default:
		return -ENOTTY;
	}
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct kheap *heap = kheap_of_file(file);
	void __user *arg = (void __user *)value;
	const struct heap_ioctl *ioctl;

	if (_IOC_NR(command) >= ARRAY_SIZE(heap_ioctls))
		return -ENOTTY;
	ioctl = &heap_ioctls[array_index_nospec(_IOC_NR(command), ARRAY_SIZE(heap_ioctls))];
	if (ioctl->command != command || !command)
		return any_file_ioctl(file, command, arg);
	if (!heap)
		return -EBADFD;
	return ioctl->function ? ioctl->function(heap, arg) :
				 ioctl->on_file(file->private_data, command, arg);
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = kheap_mmap,
	.poll = kheap_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kheap",
	.fops = &device_operations,
	.mode = 0600,
};

int kheap_device_init(void)
{
	return misc_register(&device);
}

void kheap_device_exit(void)
{
	misc_deregister(&device);
}
