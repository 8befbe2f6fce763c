// SPDX-License-Identifier: GPL-2.0
/* /proc/kheap/: the region, the policies, limits, heaps, and a folder for each named heap. */
#include <linux/cred.h>
#include <linux/seq_file.h>

#include "heap/inspect.h"
#include "heap/table.h"
#include "policy/core/arena.h"
#include "region.h"
#include "iface.h"

struct proc_dir_entry *kheap_proc_folder;
static struct proc_dir_entry *heap_folders;

static int show_region(struct seq_file *file, void *unused)
{
	struct kheap_region_info info;

	kheap_region_info(&info);
	seq_printf(file, "size          %llu\nfree_bytes    %llu\nlargest_hole  %llu\n", info.size,
		   info.free_bytes, info.largest_hole);
	return 0;
}

static int show_policies(struct seq_file *file, void *unused)
{
	struct kheap_policy_info info;

	for (info.index = 0; !kheap_policy_info(&info); info.index++)
		seq_printf(file, "%-11s %s\n", info.name, info.summary);
	return 0;
}

/* What the reader's own heaps hold. */
static int show_limits(struct seq_file *file, void *unused)
{
	struct kheap_account *account = kheap_account_find(file->file->f_cred);

	seq_printf(file, "%-21s %12s %12s %8s\n", "name", "limit", "used", "refusals");
	for (int resource = 0; resource < KHEAP_RESOURCES; resource++) {
		const struct kheap_quota *quota = kheap_quota_of(account, resource);

		seq_printf(file, "%-21s %12llu %12lld %8lld\n", kheap_limits[resource].name,
			   READ_ONCE(kheap_limits[resource].value),
			   quota ? atomic64_read(&quota->used) : 0,
			   quota ? atomic64_read(&quota->refusals) : 0);
	}
	kheap_account_put(account);
	return 0;
}

/* The position is a heap's number, and 0 is the heading. */
static void *heaps_start(struct seq_file *file, loff_t *position)
{
	struct kheap_info *info = file->private;
	int err;

	if (!*position)
		return SEQ_START_TOKEN;
	err = kheap_next_info(*position, info);
	if (err)
		return err == -ENOENT ? NULL : ERR_PTR(err);
	*position = info->id;
	return info;
}

static void *heaps_next(struct seq_file *file, void *item, loff_t *position)
{
	++*position;
	return heaps_start(file, position);
}

void kheap_seq_stop(struct seq_file *file, void *item)
{
}

static int heaps_show(struct seq_file *file, void *item)
{
	const struct kheap_info *info = item;
	const char *kind;

	if (item == SEQ_START_TOKEN) {
		seq_printf(file, "%5s %-16s %-7s %5s %12s %9s %4s %s\n", "id", "name", "kind",
			   "uid", "granted", "blocks", "maps", "description");
		return 0;
	}
	if (info->flags & KHEAP_HEAP_DRIVER)
		kind = "driver";
	else
		kind = info->name[0] ? "named" : "private";
	seq_printf(file, "%5u %-16s %-7s %5u %12llu %9llu %4u %s\n", info->id,
		   info->name[0] ? info->name : "-", kind, info->uid, info->granted,
		   info->live_blocks, info->maps, info->description);
	return 0;
}

static const struct seq_operations heaps_operations = {
	.start = heaps_start,
	.next = heaps_next,
	.stop = kheap_seq_stop,
	.show = heaps_show,
};

static int table_changed(struct notifier_block *notifier, unsigned long event, void *data)
{
	struct kheap *heap = data;

	if (event == KHEAP_ADDED)
		return notifier_from_errno(kheap_proc_add_heap(heap, heap_folders));
	remove_proc_subtree(heap->name, heap_folders);
	return NOTIFY_OK;
}

static struct notifier_block table_watcher = { .notifier_call = table_changed };

static bool add_files(struct proc_dir_entry *folder)
{
	heap_folders = proc_mkdir("heap", folder);
	return heap_folders && proc_create_single("region", 0444, folder, show_region) &&
	       proc_create_single("policies", 0444, folder, show_policies) &&
	       proc_create_single("limits", 0444, folder, show_limits) &&
	       proc_create_seq_private("heaps", 0444, folder, &heaps_operations,
				       sizeof(struct kheap_info), NULL) &&
	       (!IS_ENABLED(CONFIG_KHEAP_PROBES) || kheap_proc_add_probe(folder)) &&
	       (!IS_ENABLED(CONFIG_KHEAP_FRAMES) || kheap_proc_add_frames(folder, NULL));
}

int kheap_proc_init(void)
{
	kheap_proc_folder = proc_mkdir("kheap", NULL);
	if (!kheap_proc_folder || !add_files(kheap_proc_folder)) {
		proc_remove(kheap_proc_folder);
		return -ENOMEM;
	}
	kheap_table_watch(&table_watcher);
	return 0;
}

/* Every heap has left the table by now. */
void kheap_proc_exit(void)
{
	kheap_table_unwatch(&table_watcher);
	proc_remove(kheap_proc_folder);
}
