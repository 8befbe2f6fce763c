// SPDX-License-Identifier: GPL-2.0
/*
 * Lab 7: a heap in a module of its own.
 *
 *   a program --ioctl()--> /dev/tinyheap --> the open file's blocks --> the region's bytes
 *                                                    |
 *   cat -------read()----> /proc/tinyheap --> the buddy allocator
 *
 * The region is one run of physically contiguous pages, taken when the module is loaded.
 * The buddy allocator decides where in it each block goes. All records are kept outside
 * the region, so nothing that a program writes can damage them.
 */
#include <linux/cleanup.h>
#include <linux/fs.h>
#include <linux/gfp.h>
#include <linux/list.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <lab/buddy.h>
#include <lab/tinyheap.h>

/* BEGIN SOLUTION: part 1: the parameter "order", with module_param(). */
static unsigned int order = TINYHEAP_ORDER_DEFAULT;
module_param(order, uint, 0444);
MODULE_PARM_DESC(order, "the region has 2^order pages");

/* END SOLUTION */
/* BEGIN SOLUTION: parts 2 to 5: the module's state, and the lock that guards it. */
/* What an open file owns. The file's private_data points to this. */
struct client {
	struct list_head blocks;
};

struct block {
	struct list_head link;
	u64 offset;
	/* The bytes that were asked for. The buddy allocator may have set aside more. */
	size_t size;
};

static struct {
	u8 *region;
	size_t size;
	struct buddy *buddy;
	/* How many blocks are live, and the sum of their sizes. */
	size_t blocks;
	size_t requested;
} heap;

/*
 * This guards the allocator, the counts, every client's list and the region's bytes.
 * It is a mutex, and no spinlock, because a copy from or to a program may sleep.
 * guard() takes it, and releases it on every way out of the function.
 */
static DEFINE_MUTEX(heap_lock);

/* END SOLUTION */
/* BEGIN SOLUTION: part 3: a function that prints /proc/tinyheap, with seq_printf(). */
static int show_statistics(struct seq_file *out, void *unused)
{
	/* With the lock held, all the figures describe the same moment. */
	guard(mutex)(&heap_lock);

	seq_printf(out, "size %zu\n", heap.size);
	seq_printf(out, "blocks %zu\n", heap.blocks);
	seq_printf(out, "requested %zu\n", heap.requested);
	seq_printf(out, "free %zu\n", buddy_free_bytes(heap.buddy));
	seq_printf(out, "largest_hole %zu\n", buddy_largest_hole(heap.buddy));
	return 0;
}

/* END SOLUTION */
/* BEGIN SOLUTION: parts 4 and 5: the ioctls, open and release, and a struct miscdevice. */
/* Returns the new block, or an ERR_PTR(). */
static struct block *alloc_block(struct client *client, u64 size)
{
	struct block *block = kmalloc(sizeof(*block), GFP_KERNEL);
	int err;

	if (!block)
		return ERR_PTR(-ENOMEM);
	err = buddy_alloc(heap.buddy, size, &block->offset);
	if (err) {
		kfree(block);
		return ERR_PTR(err);
	}

	/* The bytes still hold what their last owner left there. */
	memset(heap.region + block->offset, 0, size);
	block->size = size;
	list_add(&block->link, &client->blocks);
	heap.blocks++;
	heap.requested += size;
	return block;
}

static void free_block(struct block *block)
{
	heap.blocks--;
	heap.requested -= block->size;
	list_del(&block->link);
	buddy_free(heap.buddy, block->offset);
	kfree(block);
}

/* A program may name any offset, so it is believed only if the client has a block there. */
static struct block *find_block(struct client *client, u64 offset)
{
	struct block *block;

	list_for_each_entry(block, &client->blocks, link)
		if (block->offset == offset)
			return block;
	return NULL;
}

/* Returns the address in the region of the bytes that @io names, or an ERR_PTR(). */
static u8 *find_bytes(struct client *client, const struct tinyheap_io *io)
{
	struct block *block = find_block(client, io->block);

	if (!block)
		return ERR_PTR(-ENOENT);
	/* The sum of start and length could overflow, so it is never worked out. */
	if (io->start > block->size || io->length > block->size - io->start)
		return ERR_PTR(-ERANGE);
	return heap.region + block->offset + io->start;
}

static int ioctl_alloc(struct client *client, struct tinyheap_alloc __user *argument)
{
	struct tinyheap_alloc request;
	struct block *block;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	block = alloc_block(client, request.size);
	if (IS_ERR(block))
		return PTR_ERR(block);
	/* A program that never learns of the block could never free it. */
	if (put_user(block->offset, &argument->block)) {
		free_block(block);
		return -EFAULT;
	}
	return 0;
}

static int ioctl_free(struct client *client, const u64 __user *argument)
{
	struct block *block;
	u64 offset;

	if (copy_from_user(&offset, argument, sizeof(offset)))
		return -EFAULT;
	block = find_block(client, offset);
	if (!block)
		return -ENOENT;
	free_block(block);
	return 0;
}

static int ioctl_read(struct client *client, const struct tinyheap_io __user *argument)
{
	struct tinyheap_io io;
	u8 *bytes;

	if (copy_from_user(&io, argument, sizeof(io)))
		return -EFAULT;
	bytes = find_bytes(client, &io);
	if (IS_ERR(bytes))
		return PTR_ERR(bytes);
	return copy_to_user(u64_to_user_ptr(io.buffer), bytes, io.length) ? -EFAULT : 0;
}

static int ioctl_write(struct client *client, const struct tinyheap_io __user *argument)
{
	struct tinyheap_io io;
	u8 *bytes;

	if (copy_from_user(&io, argument, sizeof(io)))
		return -EFAULT;
	bytes = find_bytes(client, &io);
	if (IS_ERR(bytes))
		return PTR_ERR(bytes);
	return copy_from_user(bytes, u64_to_user_ptr(io.buffer), io.length) ? -EFAULT : 0;
}

static long tinyheap_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct client *client = file->private_data;
	void __user *argument = (void __user *)address;

	guard(mutex)(&heap_lock);

	switch (command) {
	case TINYHEAP_ALLOC:
		return ioctl_alloc(client, argument);
	case TINYHEAP_FREE:
		return ioctl_free(client, argument);
	case TINYHEAP_READ:
		return ioctl_read(client, argument);
	case TINYHEAP_WRITE:
		return ioctl_write(client, argument);
	default:
		return -ENOTTY;
	}
}

static int tinyheap_open(struct inode *inode, struct file *file)
{
	struct client *client = kmalloc(sizeof(*client), GFP_KERNEL);

	if (!client)
		return -ENOMEM;
	INIT_LIST_HEAD(&client->blocks);
	file->private_data = client;
	return 0;
}

/* The kernel calls this after the file's last close, even if the program was killed. */
static int tinyheap_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;
	struct block *block, *next;

	guard(mutex)(&heap_lock);

	list_for_each_entry_safe(block, next, &client->blocks, link)
		free_block(block);
	kfree(client);
	return 0;
}

static const struct file_operations tinyheap_operations = {
	/* This keeps the module loaded while any file is open. */
	.owner = THIS_MODULE,
	.open = tinyheap_open,
	.release = tinyheap_release,
	.unlocked_ioctl = tinyheap_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice tinyheap_device = {
	.name = "tinyheap",
	.minor = MISC_DYNAMIC_MINOR,
	.mode = 0666,
	.fops = &tinyheap_operations,
};

/* END SOLUTION */
/* If a step fails, the steps before it must be undone, since tinyheap_exit() will not run. */
static int __init tinyheap_init(void)
{
	/* BEGIN SOLUTION: each part adds a step here. */
	int err = -ENOMEM;

	if (order > TINYHEAP_ORDER_MAX)
		return -EINVAL;

	heap.size = PAGE_SIZE << order;
	heap.region = (u8 *)__get_free_pages(GFP_KERNEL, order);
	if (!heap.region)
		return -ENOMEM;

	heap.buddy = buddy_create(heap.size);
	if (!heap.buddy)
		goto free_region;

	/* A program can use each file as soon as it exists, so the files come last. */
	if (!proc_create_single("tinyheap", 0444, NULL, show_statistics))
		goto destroy_buddy;

	err = misc_register(&tinyheap_device);
	if (err)
		goto remove_statistics;
	return 0;

remove_statistics:
	remove_proc_entry("tinyheap", NULL);
destroy_buddy:
	buddy_destroy(heap.buddy);
free_region:
	free_pages((unsigned long)heap.region, order);
	return err;
	/* END SOLUTION: return 0; */
}
module_init(tinyheap_init);

static void __exit tinyheap_exit(void)
{
	/* BEGIN SOLUTION: undo each step of tinyheap_init(), the last one first. */
	misc_deregister(&tinyheap_device);
	remove_proc_entry("tinyheap", NULL);
	buddy_destroy(heap.buddy);
	free_pages((unsigned long)heap.region, order);
	/* END SOLUTION */
}
module_exit(tinyheap_exit);

MODULE_DESCRIPTION("Lab 7: a heap in a module of its own");
MODULE_LICENSE("GPL");
