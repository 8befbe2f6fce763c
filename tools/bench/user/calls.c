// SPDX-License-Identifier: GPL-2.0
/* The cost of a trace's operations as one ioctl each and as a batch, beside an empty ioctl. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "user.h"

/* A number in kheap's range that it refuses at once. */
#define NO_SUCH_IOCTL _IO(KHEAP_IOC_MAGIC, 0xff)

/* As for the driver API, a realloc is an alloc and then a free. */
static struct kheap_op plan[KHEAP_BATCH_MAX], ops[KHEAP_BATCH_MAX];
static unsigned int timed, planned, operations;

static void add(struct kheap_op op)
{
	if (planned == KHEAP_BATCH_MAX)
		errx(1, "the trace is too long for one batch");
	plan[planned++] = op;
}

/* @alloc is the index of the allocation, plus one. */
static void add_free(unsigned int alloc)
{
	struct kheap_block block = { .handle = alloc - 1, .flags = KHEAP_BLOCK_EARLIER };

	if (alloc)
		add((struct kheap_op){ .code = KHEAP_OP_FREE, .block = block });
}

/* The trace is as `kheap convert --plain` writes it. */
static void read_plan(const char *path)
{
	FILE *file = fopen(path, "r");
	unsigned int ids, id, *live;
	uint64_t size;
	char kind;

	if (!file || fscanf(file, "%*u %u %u %*u", &ids, &operations) != 2)
		errx(1, "cannot read %s", path);
	live = calloc(ids, sizeof(*live));
	while (live && fscanf(file, " %c %u", &kind, &id) == 2 && id < ids) {
		unsigned int old = live[id];

		live[id] = 0;
		if (kind != 'f' && fscanf(file, "%" SCNu64, &size) == 1) {
			add((struct kheap_op){ .code = KHEAP_OP_ALLOC, .block.size = size });
			live[id] = planned;
		}
		add_free(old);
	}
	timed = planned;
	for (id = 0; live && id < ids; id++)
		add_free(live[id]);
	free(live);
	fclose(file);
}

static void call_each(int fd, unsigned int first, unsigned int end)
{
	for (struct kheap_op *op = ops + first; op < ops + end; op++)
		if (op->code == KHEAP_OP_FREE ?
		    ioctl(fd, KHEAP_IOC_FREE, &ops[op->block.handle].block.handle) :
		    ioctl(fd, KHEAP_IOC_ALLOC, &op->block))
			err(1, "operation %td", op - ops);
}

static void call_batch(int fd, unsigned int first, unsigned int end)
{
	unsigned int done;

	must(kheap_batch(fd, ops + first, end - first, &done), "batch");
}

static void call_nothing(int fd, unsigned int first, unsigned int end)
{
	for (struct kheap_op *op = ops + first; op < ops + end; op++)
		ioctl(fd, NO_SUCH_IOCTL, &op->block);
}

static double cost(int fd, void (*call)(int fd, unsigned int first, unsigned int end))
{
	double start, elapsed;

	memcpy(ops, plan, planned * sizeof(*ops));
	start = now();
	call(fd, 0, timed);
	elapsed = now() - start;
	if (call != call_nothing)
		call_each(fd, timed, planned);
	return elapsed / operations;
}

/* Prints the cost of an operation: with an empty ioctl, with its own, and in a batch. */
void bench_calls(const char *policy, const char *trace_path)
{
	int fd = make_heap("", policy, "64M", KHEAP_CREATE_BARE);

	read_plan(trace_path);
	/* Let the tables grow first, as the driver's benchmark does. */
	cost(fd, call_batch);
	printf("%.0f ", cost(fd, call_nothing));
	printf("%.0f ", cost(fd, call_each));
	printf("%.0f\n", cost(fd, call_batch));
}
