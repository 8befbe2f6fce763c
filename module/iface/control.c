// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/kheap/control: the first ioctls as text, for echo and cat.
 *
 * A write is one command. A refusal fails the write with the ioctl's errno, and
 * reading the file gives the last command's result, or its reason, in words.
 */
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "heap/handle.h"
#include "heap/trace.h"
#include "iface.h"

#define COMMAND_MAX 512
#define USAGE "commands: create NAME DESCRIPTION | alloc NAME SIZE | free NAME HANDLE | destroy NAME"

static DEFINE_MUTEX(result_lock);
static struct kheap_why last_result = { USAGE };

static int do_create(char **words, struct kheap_why *result)
{
	struct kheap_spec spec = { .name = words[0], .description = words[1] };
	struct kheap *heap = kheap_heap_create(&spec, result);

	if (IS_ERR(heap))
		return PTR_ERR(heap);
	kheap_put(heap);
	return kheap_refuse(result, 0, "created %s", words[0]);
}

static int heap_error(const char *name, int err, struct kheap_why *result)
{
	const char *reason = "is gone";

	if (err == -ENOENT)
		reason = "does not exist";
	else if (err == -EPERM)
		reason = "belongs to a driver";
	else if (err == -EBUSY)
		reason = "is mapped";
	return kheap_refuse(result, err, "the heap '%.32s' %s", name, reason);
}

static int do_destroy(char **words, struct kheap_why *result)
{
	int err = kheap_destroy_named(words[0]);

	if (err)
		return heap_error(words[0], err, result);
	return kheap_refuse(result, 0, "destroyed %s", words[0]);
}

static int on_block(const char *name, int (*call)(struct kheap *heap, struct kheap_block *block),
		    struct kheap_block *block, struct kheap_why *result)
{
	struct kheap *heap = kheap_open(name);
	int err;

	if (IS_ERR(heap))
		return heap_error(name, PTR_ERR(heap), result);
	err = kheap_enter(heap);
	if (err) {
		heap_error(name, err, result);
	} else {
		err = call(heap, block);
		kheap_leave(heap);
		if (err)
			kheap_refuse(result, err, "refused: %s", kheap_cause_names[block->cause]);
	}
	kheap_put(heap);
	return err;
}

static int do_alloc(char **words, struct kheap_why *result)
{
	struct kheap_block block = {};

	if (kheap_parse_size(words[1], &block.size))
		return kheap_refuse(result, -EINVAL, "'%.32s' is not a size", words[1]);
	return on_block(words[0], kheap_handle_alloc, &block, result) ?:
	       kheap_refuse(result, 0, "handle %#llx offset %llu granted %llu", block.handle,
			    block.offset, block.granted);
}

static int do_free(char **words, struct kheap_why *result)
{
	struct kheap_block block = {};

	if (kstrtou64(words[1], 0, &block.handle))
		return kheap_refuse(result, -EINVAL, "'%.32s' is not a handle", words[1]);
	return on_block(words[0], kheap_handle_free, &block, result) ?:
	       kheap_refuse(result, 0, "freed %#llx", block.handle);
}

static const struct command {
	const char *name;
	int words;
	int (*run)(char **words, struct kheap_why *result);
} commands[] = {
	{ "create", 2, do_create },
	{ "alloc", 2, do_alloc },
	{ "free", 2, do_free },
	{ "destroy", 1, do_destroy },
};

static int run(const char *line, struct kheap_why *result)
{
	int count, err = kheap_refuse(result, -EINVAL, USAGE);
	char **words = argv_split(GFP_KERNEL, line, &count);

	if (!words)
		return -ENOMEM;
	for (const struct command *command = commands; command < commands + ARRAY_SIZE(commands);
	     command++)
		if (count == command->words + 1 && !strcasecmp(words[0], command->name))
			err = command->run(words + 1, result);
	argv_free(words);
	return err;
}

static ssize_t control_write(struct file *file, const char __user *text, size_t length,
			     loff_t *position)
{
	struct kheap_why result;
	char *line;
	int err;

	if (length > COMMAND_MAX)
		return -E2BIG;
	line = memdup_user_nul(text, length);
	if (IS_ERR(line))
		return PTR_ERR(line);
	err = run(line, &result);
	kfree(line);

	mutex_lock(&result_lock);
	last_result = result;
	mutex_unlock(&result_lock);
	return err ?: (ssize_t)length;
}

static int control_show(struct seq_file *file, void *unused)
{
	mutex_lock(&result_lock);
	seq_printf(file, "%s\n", last_result.text);
	mutex_unlock(&result_lock);
	return 0;
}

static int control_open(struct inode *inode, struct file *file)
{
	return single_open(file, control_show, NULL);
}

const struct proc_ops kheap_control_ops = {
	.proc_open = control_open,
	.proc_read = seq_read,
	.proc_write = control_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};
