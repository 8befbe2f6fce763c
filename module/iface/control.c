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

#include "heap/trace.h"
#include "iface.h"

#define COMMAND_MAX 512
#define NUMBERS_MAX 3
#define USAGE "commands: create NAME DESCRIPTION | alloc NAME SIZE [POINTERS] | free or drop NAME HANDLE | link NAME HANDLE SLOT TARGET | compact, collect or destroy NAME"

static DEFINE_MUTEX(result_lock);
static struct kheap_why last_result = { USAGE };

static __printf(2, 3) int succeed(struct kheap_why *result, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(result->text, sizeof(result->text), format, args);
	va_end(args);
	return 0;
}

static int do_create(char **words, struct kheap_why *result)
{
	struct kheap_spec spec = { .name = words[0], .description = words[1] };
	struct kheap *heap = kheap_heap_create(&spec, result);

	if (IS_ERR(heap))
		return PTR_ERR(heap);
	kheap_put(heap);
	return succeed(result, "created %s", words[0]);
}

static int heap_error(const char *name, int err, struct kheap_why *result)
{
	const char *reason = "is gone";

	if (err == -ENOENT)
		reason = "does not exist";
	else if (err == -EPERM)
		reason = "belongs to a driver";
	else if (err == -EBUSY)
		reason = "is mapped or exported";
	return kheap_refuse(result, err, "the heap '%.32s' %s", name, reason);
}

static int do_destroy(char **words, struct kheap_why *result)
{
	int err = kheap_destroy_named(words[0]);

	if (err)
		return heap_error(words[0], err, result);
	return succeed(result, "destroyed %s", words[0]);
}

static int block_refused(const struct kheap_block *block, int err, struct kheap_why *result)
{
	return kheap_refuse(result, err, "refused: %s", kheap_cause_names[block->cause]);
}

/* A write cannot wait its turn: what it prints is shared by all who use this file. */
static int do_alloc(struct kheap *heap, const u64 *numbers, struct kheap_why *result)
{
	struct kheap_block block = {
		.size = numbers[0],
		.pointers = min_t(u64, numbers[1], U32_MAX),
	};
	int err = kheap_handle_alloc(heap, &block, NULL, NULL);

	if (err)
		return block_refused(&block, err, result);
	return succeed(result, "handle %#llx offset %llu granted %llu", block.handle,
		       block.offset, block.granted);
}

static int do_free(struct kheap *heap, const u64 *numbers, struct kheap_why *result)
{
	struct kheap_block block = { .handle = numbers[0] };
	int err = kheap_handle_free(heap, &block);

	if (err)
		return block_refused(&block, err, result);
	return succeed(result, "freed %#llx", block.handle);
}

#ifdef CONFIG_KHEAP_RECLAIM
static int reference_result(int err, const char *done, struct kheap_why *result)
{
	if (err == -ESTALE)
		return kheap_refuse(result, err, "refused: the block was freed");
	if (err == -ENOENT)
		return kheap_refuse(result, err, "refused: there is no such block");
	if (err == -ERANGE)
		return kheap_refuse(result, err, "refused: the block has no such slot");
	if (err == -EINVAL)
		return kheap_refuse(result, err, "refused: the block has no root");
	if (err)
		return kheap_refuse(result, err, "refused: %pe", ERR_PTR(err));
	return succeed(result, "%s", done);
}

static int do_link(struct kheap *heap, const u64 *numbers, struct kheap_why *result)
{
	struct kheap_link link = { numbers[0], numbers[2], min_t(u64, numbers[1], U32_MAX) };

	return reference_result(kheap_reclaim_link(heap, &link), "linked", result);
}

static int do_drop(struct kheap *heap, const u64 *numbers, struct kheap_why *result)
{
	return reference_result(kheap_reclaim_drop(heap, numbers[0]), "dropped", result);
}

static int failed(int err, const char *why, struct kheap_why *result)
{
	return *why ? kheap_refuse(result, err, "%s", why) : reference_result(err, "", result);
}

static int do_compact(struct kheap *heap, const u64 *numbers, struct kheap_why *result)
{
	struct kheap_compaction done;
	int err = kheap_reclaim_compact(heap, &done);

	if (err)
		return failed(err, done.why, result);
	return succeed(result, "moved_blocks %llu moved_bytes %llu", done.moved_blocks,
		       done.moved_bytes);
}

static int do_collect(struct kheap *heap, const u64 *numbers, struct kheap_why *result)
{
	struct kheap_collection done;
	int err = kheap_reclaim_collect(heap, &done);

	if (err)
		return failed(err, done.why, result);
	return succeed(result, "freed_blocks %llu freed_bytes %llu", done.freed_blocks,
		       done.freed_bytes);
}
#endif

static const struct command {
	const char *name;
	/* The words after the heap's name: those that it needs, and those that it may have. */
	int needed;
	int optional;
	int (*run)(char **words, struct kheap_why *result);
	/* Or, with the heap entered, and those words as numbers. */
	int (*run_on_heap)(struct kheap *heap, const u64 *numbers, struct kheap_why *result);
} commands[] = {
	{ "create", 1, .run = do_create },
	{ "destroy", .run = do_destroy },
	{ "alloc", 1, 1, .run_on_heap = do_alloc },
	{ "free", 1, .run_on_heap = do_free },
#ifdef CONFIG_KHEAP_RECLAIM
	{ "link", NUMBERS_MAX, .run_on_heap = do_link },
	{ "drop", 1, .run_on_heap = do_drop },
	{ "compact", .run_on_heap = do_compact },
	{ "collect", .run_on_heap = do_collect },
#endif
};

static int run_on_heap(const struct command *command, char **words, struct kheap_why *result)
{
	u64 numbers[NUMBERS_MAX] = {};
	struct kheap *heap;
	int err;

	for (int i = 1; words[i]; i++)
		if (strcasecmp(words[i], "null") && kheap_parse_size(words[i], &numbers[i - 1]))
			return kheap_refuse(result, -EINVAL, "'%.32s' is not a size or a handle",
					    words[i]);
	heap = kheap_open(words[0]);
	if (IS_ERR(heap))
		return heap_error(words[0], PTR_ERR(heap), result);
	err = kheap_call(heap, command->run_on_heap(heap, numbers, result));
	if (err == -ENODEV || err == -EINTR)
		heap_error(words[0], err, result);
	kheap_put(heap);
	return err;
}

static int run(const char *line, struct kheap_why *result)
{
	int count, err = kheap_refuse(result, -EINVAL, USAGE);
	char **words = argv_split(GFP_KERNEL, line, &count);

	if (!words)
		return -ENOMEM;
	for (const struct command *command = commands; command < commands + ARRAY_SIZE(commands);
	     command++) {
		int extra = count - 2 - command->needed;

		if (extra >= 0 && extra <= command->optional &&
		    !strcasecmp(words[0], command->name))
			err = command->run ? command->run(words + 1, result) :
					     run_on_heap(command, words + 1, result);
	}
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

static const struct proc_ops control_operations = {
	.proc_open = control_open,
	.proc_read = seq_read,
	.proc_write = control_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

int kheap_control_init(void)
{
	return proc_create("control", 0600, kheap_proc_folder, &control_operations) ? 0 : -ENOMEM;
}

/* Afterwards no heap can be made through /proc. */
void kheap_control_exit(void)
{
	remove_proc_entry("control", kheap_proc_folder);
}
