// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/kheap/heap/NAME/: stats, map, holes, handles, objects and waiters.
 *
 * The long files take the heap's lock for a few rows at a time. Their position is
 * an offset or an index, not a row's number, so that a reader never counts from the top.
 */
#include <linux/log2.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "heap/handle.h"
#include "heap/inspect.h"
#include "heap/trace.h"
#include "iface.h"

#define STAT(name) { #name, offsetof(struct kheap_stats, name) }

static const struct {
	const char *name;
	size_t offset;
} stat_rows[] = {
	STAT(size), STAT(requested), STAT(granted), STAT(free_bytes), STAT(peak),
	STAT(high_water), STAT(live_blocks), STAT(holes), STAT(largest_hole),
	STAT(internal_ppm), STAT(external_ppm), STAT(allocs), STAT(reallocs), STAT(frees),
	STAT(splits), STAT(merges), STAT(search_steps), STAT(bookkeeping),
	STAT(bookkeeping_peak), STAT(handle_bytes), STAT(pinned_blocks), STAT(compactions),
	STAT(moved_blocks), STAT(moved_bytes), STAT(waiters), STAT(waits), STAT(collections),
	STAT(reclaimed_blocks), STAT(garbage_blocks), STAT(garbage_bytes), STAT(poison_faults),
};

static int show_stats(struct seq_file *file, void *unused)
{
	struct kheap_stats stats;
	int err = kheap_stats(kheap_of_seq_file(file), &stats);

	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(stat_rows); i++)
		seq_printf(file, "%-19s %llu\n", stat_rows[i].name,
			   *(u64 *)((void *)&stats + stat_rows[i].offset));
	for (int cause = KHEAP_CAUSE_NONE + 1; cause < KHEAP_CAUSES; cause++)
		seq_printf(file, "failed_%-12s %llu\n", kheap_cause_names[cause],
			   stats.failures[cause]);
	return 0;
}

struct histogram {
	u64 holes[64];
	u64 bytes[64];
	struct kheap_extent extents[KHEAP_WALK_MAX];
};

static int count_holes(struct kheap *heap, struct histogram *histogram)
{
	u64 from = 0;
	int count;

	while ((count = kheap_walk(heap, &from, histogram->extents, KHEAP_WALK_MAX)) > 0) {
		for (struct kheap_extent *extent = histogram->extents; count--; extent++) {
			if (extent->kind != KHEAP_EXTENT_HOLE)
				continue;
			histogram->holes[ilog2(extent->size)]++;
			histogram->bytes[ilog2(extent->size)] += extent->size;
		}
		if (fatal_signal_pending(current))
			return -EINTR;
	}
	return count;
}

/* A row for each power of two: the holes of at least that size, and under twice it. */
static int show_holes(struct seq_file *file, void *unused)
{
	struct histogram *histogram = kzalloc(sizeof(*histogram), GFP_KERNEL);
	struct kheap *heap = kheap_of_seq_file(file);
	int err = histogram ? count_holes(heap, histogram) : -ENOMEM;

	if (!err) {
		seq_puts(file, "size\tholes\tbytes\n");
		for (int order = ilog2(heap->description.granule);
		     order <= ilog2(heap->range.size); order++)
			seq_printf(file, "%llu\t%llu\t%llu\n", BIT_ULL(order),
				   histogram->holes[order], histogram->bytes[order]);
	}
	kfree(histogram);
	return err;
}

struct map_reader {
	struct kheap_extent extents[KHEAP_WALK_MAX];
	int count;
	int next;
};

/* The position is an offset plus one, and 0 is the heading. */
static void *map_start(struct seq_file *file, loff_t *position)
{
	struct map_reader *reader = file->private;
	u64 from = *position - 1;

	if (!*position) {
		reader->count = 0;
		return SEQ_START_TOKEN;
	}
	if (reader->next >= reader->count || reader->extents[reader->next].offset != from) {
		reader->next = 0;
		reader->count = kheap_walk(kheap_of_seq_file(file), &from, reader->extents,
					   KHEAP_WALK_MAX);
		if (reader->count <= 0)
			return ERR_PTR(reader->count);
	}
	return &reader->extents[reader->next];
}

static void *map_next(struct seq_file *file, void *item, loff_t *position)
{
	struct map_reader *reader = file->private;
	struct kheap_extent *extent = item;

	*position = item == SEQ_START_TOKEN ? 1 : extent->offset + extent->size + 1;
	reader->next++;
	return map_start(file, position);
}

static int map_show(struct seq_file *file, void *item)
{
	const struct kheap_extent *extent = item;

	if (item == SEQ_START_TOKEN) {
		seq_puts(file, "offset\tsize\tasked\tkind\n");
		return 0;
	}
	seq_put_decimal_ull(file, "", extent->offset);
	seq_put_decimal_ull(file, "\t", extent->size);
	seq_put_decimal_ull(file, "\t", extent->requested);
	seq_putc(file, '\t');
	seq_puts(file, kheap_extent_name(extent->kind));
	seq_putc(file, '\n');
	return 0;
}

static const struct seq_operations map_operations = {
	.start = map_start,
	.next = map_next,
	.stop = kheap_seq_stop,
	.show = map_show,
};

/* The position is the index of a handle's entry plus one, and 0 is the heading. */
static void *handles_start(struct seq_file *file, loff_t *position)
{
	struct kheap *heap = kheap_of_seq_file(file);
	u32 index = *position - 1;
	bool found;
	int err;

	if (!*position)
		return SEQ_START_TOKEN;
	err = kheap_enter(heap);
	if (err)
		return ERR_PTR(err);
	found = kheap_handle_next(heap, &index, file->private);
	kheap_leave(heap);
	*position = index + 1;
	return found ? file->private : NULL;
}

static void *handles_next(struct seq_file *file, void *item, loff_t *position)
{
	++*position;
	return handles_start(file, position);
}

static int handles_show(struct seq_file *file, void *item)
{
	const struct kheap_block *block = item;

	if (item == SEQ_START_TOKEN) {
		seq_puts(file, "handle\t\toffset\tgranted\tasked\n");
		return 0;
	}
	seq_printf(file, "%#llx", block->handle);
	seq_put_decimal_ull(file, "\t", block->offset);
	seq_put_decimal_ull(file, "\t", block->granted);
	seq_put_decimal_ull(file, "\t", block->size);
	seq_putc(file, '\n');
	return 0;
}

static const struct seq_operations handles_operations = {
	.start = handles_start,
	.next = handles_next,
	.stop = kheap_seq_stop,
	.show = handles_show,
};

#ifdef CONFIG_KHEAP_RECLAIM
static const struct seq_operations objects_operations = {
	.start = handles_start,
	.next = handles_next,
	.stop = kheap_seq_stop,
	.show = kheap_show_object,
};
#endif

/* Only the heap's owner may read its files. */
static bool give_to_owner(struct proc_dir_entry *entry, const struct kheap *heap)
{
	if (entry)
		proc_set_user(entry, heap->owner, GLOBAL_ROOT_GID);
	return entry;
}

static bool add_handle_files(struct kheap *heap, struct proc_dir_entry *folder)
{
	size_t size = sizeof(struct kheap_block);

#ifdef CONFIG_KHEAP_RECLAIM
	if (!give_to_owner(proc_create_seq_private("objects", 0400, folder, &objects_operations,
						   size, heap), heap) ||
	    !give_to_owner(proc_create_single_data("waiters", 0400, folder, kheap_show_waiters,
						   heap), heap))
		return false;
#endif
	if (IS_ENABLED(CONFIG_KHEAP_FRAMES) &&
	    !give_to_owner(kheap_proc_add_frames(folder, heap), heap))
		return false;
	return give_to_owner(proc_create_seq_private("handles", 0400, folder, &handles_operations,
						     size, heap), heap);
}

int kheap_proc_add_heap(struct kheap *heap, struct proc_dir_entry *parent)
{
	struct proc_dir_entry *folder = proc_mkdir(heap->name, parent);

	if (folder &&
	    give_to_owner(proc_create_single_data("stats", 0400, folder, show_stats, heap), heap) &&
	    give_to_owner(proc_create_single_data("holes", 0400, folder, show_holes, heap), heap) &&
	    give_to_owner(proc_create_seq_private("map", 0400, folder, &map_operations,
						  sizeof(struct map_reader), heap), heap) &&
	    (!heap->by_handle || add_handle_files(heap, folder)))
		return 0;
	proc_remove(folder);
	return -ENOMEM;
}
