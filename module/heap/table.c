// SPDX-License-Identifier: GPL-2.0
/* All heaps, by number and by name. The table holds a reference to each. */
#include <linux/printk.h>
#include <linux/rbtree.h>
#include <linux/xarray.h>

#include "table.h"

#define ID_LIMIT XA_LIMIT(1, BIT(KHEAP_ID_BITS) - 1)
#define REMOVAL_PATIENCE (2 * HZ)

/* Held while a heap is added, so that only one has each name. */
static DEFINE_MUTEX(change_lock);
/* Readers take only its own lock, so they never wait for a change. */
static DEFINE_XARRAY_ALLOC1(heaps);
/* The heaps that have names, sorted by name. Under the lock of the array above. */
static struct rb_root names;
/* Numbers go round, so that a dead heap's handles mean nothing to the next. */
static u32 next_id;
static RAW_NOTIFIER_HEAD(watchers);
static struct workqueue_struct *removals;

static int compare_name(const void *name, const struct rb_node *node)
{
	return strcmp(name, rb_entry(node, struct kheap, by_name)->name);
}

static bool sorts_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_name(rb_entry(node, struct kheap, by_name)->name, other) < 0;
}

/* Returns a reference, or NULL. */
struct kheap *kheap_table_find(const char *name)
{
	struct kheap *heap;

	xa_lock(&heaps);
	heap = rb_entry_safe(rb_find(name, &names, compare_name), struct kheap, by_name);
	if (heap)
		kref_get(&heap->ref);
	xa_unlock(&heaps);
	return heap;
}

/* The heap with the lowest number from @id up. Returns a reference, or NULL. */
struct kheap *kheap_table_next(u32 id)
{
	unsigned long index = id;
	struct kheap *heap;

	xa_lock(&heaps);
	heap = xa_find(&heaps, &index, ULONG_MAX, XA_PRESENT);
	if (heap)
		kref_get(&heap->ref);
	xa_unlock(&heaps);
	return heap;
}

/* A driver's heap works as well with no name, so an ordinary user cannot make its probe fail. */
static int settle_name(struct kheap *heap, struct kheap_why *why)
{
	struct kheap *namesake = kheap_table_find(heap->name);
	bool is_users;

	if (!namesake)
		return 0;
	is_users = namesake->account;
	kheap_put(namesake);
	if (!heap->driver || !is_users)
		return kheap_refuse(why, -EEXIST, "a heap named '%s' exists already", heap->name);
	pr_warn("a user has a heap named '%s', so the driver's has no name\n", heap->name);
	*heap->name = '\0';
	return 0;
}

static int add(struct kheap *heap, struct kheap_why *why)
{
	int err = settle_name(heap, why);

	if (err)
		return err;
	err = xa_alloc_cyclic(&heaps, &heap->id, NULL, ID_LIMIT, &next_id, GFP_KERNEL);
	if (err == -EBUSY)
		return kheap_refuse(why, -EMFILE, "there are %u heaps already", ID_LIMIT.max);
	if (err < 0)
		return err;

	if (*heap->name) {
		err = raw_notifier_call_chain_robust(&watchers, KHEAP_ADDED, KHEAP_REMOVED, heap);
		if (notifier_to_errno(err)) {
			xa_release(&heaps, heap->id);
			return notifier_to_errno(err);
		}
	}
	kref_get(&heap->ref);
	xa_lock(&heaps);
	/* The entry is reserved, so this needs no memory. */
	__xa_store(&heaps, heap->id, heap, GFP_NOWAIT);
	if (*heap->name)
		rb_add(&heap->by_name, &names, sorts_before);
	xa_unlock(&heaps);
	return 0;
}

int kheap_table_add(struct kheap *heap, struct kheap_why *why)
{
	int err;

	mutex_lock(&change_lock);
	err = add(heap, why);
	mutex_unlock(&change_lock);
	return err;
}

/* No lock is held over the watchers, since they change only at load and unload. */
static void remove(struct kheap *heap)
{
	if (*heap->name)
		raw_notifier_call_chain(&watchers, KHEAP_REMOVED, heap);
	xa_lock(&heaps);
	__xa_erase(&heaps, heap->id);
	if (*heap->name)
		rb_erase(&heap->by_name, &names);
	xa_unlock(&heaps);
	kheap_uncharge_owner(heap);
	complete(&heap->removed);
	kheap_put(heap);
}

static void remove_in_background(struct work_struct *work)
{
	remove(container_of(work, struct kheap, removal));
}

/*
 * Take a dead heap out of the table. The caller has a reference of its own.
 *
 * A named heap's folder in /proc cannot go while someone is inside read(), and the heap's owner
 * can stay there for ever by stalling a page fault. Whoever destroys the heap does not wait for
 * that. The name stays taken until the folder has gone, and the heap counts against its owner.
 */
void kheap_table_remove(struct kheap *heap)
{
	init_completion(&heap->removed);
	if (!*heap->name) {
		remove(heap);
		return;
	}
	INIT_WORK(&heap->removal, remove_in_background);
	queue_work(removals, &heap->removal);
	wait_for_completion_timeout(&heap->removed, REMOVAL_PATIENCE);
}

int kheap_table_init(void)
{
	removals = alloc_workqueue("kheap", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return removals ? 0 : -ENOMEM;
}

/* Waits until every heap that was destroyed has left the table. */
void kheap_table_exit(void)
{
	destroy_workqueue(removals);
}

void kheap_table_watch(struct notifier_block *notifier)
{
	mutex_lock(&change_lock);
	raw_notifier_chain_register(&watchers, notifier);
	mutex_unlock(&change_lock);
}

void kheap_table_unwatch(struct notifier_block *notifier)
{
	mutex_lock(&change_lock);
	raw_notifier_chain_unregister(&watchers, notifier);
	mutex_unlock(&change_lock);
}
