// SPDX-License-Identifier: GPL-2.0
/* From a trace, as `kheap convert --plain` writes it, to the steps that are replayed. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "replay.h"

#define RANGE_MIN	SZ_64M
/* Room for the policies that spread blocks out. */
#define RANGE_PER_PEAK	4

struct builder {
	struct workload *workload;
	/* By the trace's id: the step that allocated the live block, or a size of 0. */
	struct step *live;
	u32 *spare_slots;
	u32 spares;
};

static void add_alloc(struct builder *builder, struct step *block, u32 size)
{
	struct workload *workload = builder->workload;

	block->slot = builder->spares ? builder->spare_slots[--builder->spares] : workload->slots++;
	block->size = size;
	workload->steps[workload->all_steps++] = *block;
}

static void add_free(struct builder *builder, struct step block)
{
	struct workload *workload = builder->workload;

	if (!block.size)
		return;
	block.frees = true;
	workload->steps[workload->all_steps++] = block;
	builder->spare_slots[builder->spares++] = block.slot;
}

/* The next word as a number, or 0 at the end. */
static u64 next_number(char **text)
{
	char *word = strsep(text, "\n ");
	u64 number;

	return word && !kstrtou64(word, 10, &number) ? number : 0;
}

/* A realloc is an alloc, and then a free. */
static int add_operations(struct builder *builder, char *text, u64 ids)
{
	struct workload *workload = builder->workload;

	for (size_t i = 0; i < workload->operations; i++) {
		char *kind = strsep(&text, " ");
		u64 id = next_number(&text);
		struct step old;

		if (!kind || id >= ids)
			return -EINVAL;
		old = builder->live[id];
		builder->live[id].size = 0;
		if (*kind != 'f')
			add_alloc(builder, &builder->live[id],
				  clamp_val(next_number(&text), 1, U32_MAX));
		add_free(builder, old);
	}
	workload->timed_steps = workload->all_steps;
	for (u64 id = 0; id < ids; id++)
		add_free(builder, builder->live[id]);
	return 0;
}

static int parse(char *text, struct workload *workload)
{
	struct builder builder = { .workload = workload };
	int err = -ENOMEM;
	u64 ids, peak;

	workload->is_trace = true;
	workload->needs = NEEDS_BYTES;
	workload->granule_shift = BENCH_GRANULE_SHIFT;
	next_number(&text);
	ids = next_number(&text);
	workload->operations = next_number(&text);
	peak = clamp_val(next_number(&text), 1, SZ_512M);
	workload->range_size = max_t(u64, RANGE_MIN, roundup_pow_of_two(RANGE_PER_PEAK * peak));
	if (!workload->operations)
		return -ENODATA;

	workload->steps = kvcalloc(workload->operations, 2 * sizeof(struct step), GFP_KERNEL);
	builder.live = kvcalloc(ids, sizeof(*builder.live), GFP_KERNEL);
	builder.spare_slots = kvcalloc(ids + 1, sizeof(u32), GFP_KERNEL);
	if (workload->steps && builder.live && builder.spare_slots)
		err = add_operations(&builder, text, ids);
	kvfree(builder.live);
	kvfree(builder.spare_slots);
	return err;
}

int bench_trace_load(const char *path, struct workload *workload)
{
	struct file *file = filp_open(path, O_RDONLY, 0);
	loff_t size, position = 0;
	char *text;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	size = i_size_read(file_inode(file));
	text = vzalloc(size + 1);
	if (!text)
		err = -ENOMEM;
	else
		err = kernel_read(file, text, size, &position) == size ? parse(text, workload) :
									 -EIO;
	vfree(text);
	fput(file);
	return err;
}
