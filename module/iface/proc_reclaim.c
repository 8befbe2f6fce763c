// SPDX-License-Identifier: GPL-2.0
/* The rows of /proc/kheap/heap/NAME/waiters and objects. */
#include <linux/pid.h>
#include <linux/seq_file.h>

#include "reclaim/state.h"
#include "iface.h"

/* The pointers of one block that a row shows. */
#define TARGETS_SHOWN 16

static int show_queue(struct seq_file *file, struct kheap *heap)
{
	struct pid_namespace *readers = proc_pid_ns(file_inode(file->file)->i_sb);
	const struct kheap_waiter *waiter;

	seq_puts(file, "ticket\tpid\tsize\talign\twaited_ms\tkind\n");
	if (!reclaim_of(heap))
		return 0;
	list_for_each_entry(waiter, &reclaim_of(heap)->queue, in_queue) {
		seq_printf(file, "%llu\t%d\t%llu\t%llu\t%lld\t%s\n", waiter->ticket,
			   pid_nr_ns(waiter->process, readers), waiter->block.size,
			   kheap_align_asked(&waiter->block),
			   ktime_ms_delta(ktime_get(), waiter->since),
			   waiter->client ? "polling" : "sleeping");
		cond_resched();
	}
	return 0;
}

int kheap_show_waiters(struct seq_file *file, void *unused)
{
	struct kheap *heap = kheap_of_seq_file(file);

	return kheap_call(heap, show_queue(file, heap));
}

/* A dangling pointer has a '!' after it. */
static void show_targets(struct seq_file *file, struct kheap *heap, union kheap_links *links)
{
	for (u32 slot = 0; slot < min_t(u32, links->count, TARGETS_SHOWN); slot++) {
		u32 target = targets_of(links)[slot];

		seq_putc(file, slot ? ',' : '\t');
		if (target == NULL_LINK)
			seq_puts(file, "null");
		else
			seq_printf(file, "%#llx%s", kheap_entry_handle(&heap->handles, target),
				   kheap_entry_is_live(&heap->handles, target) ? "" : "!");
	}
	if (!links->count)
		seq_puts(file, "\t-");
	seq_puts(file, links->count > TARGETS_SHOWN ? ",...\n" : "\n");
}

static int show_references(struct seq_file *file, struct kheap *heap, u64 handle)
{
	struct kheap_counts counts = { .roots = 1 };
	union kheap_links links = {};
	u32 index;

	/* A block that was freed a moment ago has no row. */
	if (kheap_handle_find(heap, handle, &index))
		return 0;
	if (reclaim_of(heap)) {
		kheap_sweep_all(heap);
		counts = objects_of(heap)->counts[index];
		links = objects_of(heap)->links[index];
	}
	seq_printf(file, "%#llx\t%u\t%u\t%u\t%u", handle, counts.roots, counts.holds, counts.pins,
		   counts.links);
	show_targets(file, heap, &links);
	return 0;
}

int kheap_show_object(struct seq_file *file, void *item)
{
	struct kheap *heap = kheap_of_seq_file(file);
	const struct kheap_block *block = item;

	if (item == SEQ_START_TOKEN) {
		seq_puts(file, "handle\t\troots\tholds\tpins\tlinks\tpointers\n");
		return 0;
	}
	return kheap_call(heap, show_references(file, heap, block->handle));
}
