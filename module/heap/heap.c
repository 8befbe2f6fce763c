// SPDX-License-Identifier: GPL-2.0
/* A heap's life: making it, entering it, destroying it. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/io.h>
#include <linux/pid.h>
#include <linux/slab.h>

#include "policy/core/arena.h"
#include "region.h"
#include "testable.h"
#include "cpu_cache.h"
#include "handle.h"
#include "table.h"
#include "trace.h"

/* A heap with no size= gets this share of the region. */
#define DEFAULT_SHARE 8
/* A conservative collector keeps a bit for each granule. */
#define SCANNED_GRANULES_MAX BIT_ULL(28)

static u64 default_size(u64 granule)
{
	struct kheap_region_info region;

	kheap_region_info(&region);
	return max(round_down(region.size / DEFAULT_SHARE, granule), granule);
}

static int check_range(const struct kheap_range *range, const struct kheap_description *description,
		       struct kheap_why *why)
{
	if (!range->size || range->size > KHEAP_SIZE_MAX || range->size - 1 > ~range->base)
		return kheap_refuse(why, -EINVAL, "the range is empty, too large or past 2^64");
	if (description->size > range->size)
		return kheap_refuse(why, -EINVAL, "size=%llu is more than the range's %llu bytes",
				    description->size, range->size);
	if (range->base & (description->granule - 1))
		return kheap_refuse(why, -EINVAL,
				    "the range's base is not a multiple of the granule, %llu",
				    description->granule);
	return 0;
}

/* Settle the size, and see that the description suits this kind of heap. */
static int complete_description(struct kheap_description *description,
				const struct kheap_spec *spec, struct kheap_why *why)
{
	if (spec->range) {
		int err = check_range(spec->range, description, why);

		if (err)
			return err;
		description->size = description->size ?: spec->range->size;
	} else if (!description->size) {
		description->size = default_size(description->granule);
	}
	if (description->size & (description->granule - 1))
		return kheap_refuse(why, -EINVAL,
				    "size=%llu is not a multiple of the granule, %llu: change it, or add granule=1",
				    description->size, description->granule);
	if (spec->atomic && description->fit.list)
		return kheap_refuse(why, -EINVAL,
				    "index=list is unbounded, so it needs a sleeping heap");
	return 0;
}

static int check_managed(const struct kheap *heap, const struct kheap_spec *spec,
			 struct kheap_why *why)
{
	const struct kheap_description *description = &heap->description;
	bool reads_bytes = description->poison || kheap_is_conservative(description);

	if (heap->managed && !heap->by_handle)
		return kheap_refuse(why, -EINVAL,
				    "reclaim=, on-failure= and poison need a sleeping heap, made with KHEAP_HANDLES");
	if (reads_bytes && spec->bare)
		return kheap_refuse(why, -EINVAL,
				    "poison and reclaim=conservative need bytes, which a bare heap lacks");
	if (spec->range && !spec->range->memory &&
	    (reads_bytes || (description->on_failure & KHEAP_TRY_COMPACT)))
		return kheap_refuse(why, -EINVAL,
				    "poison, reclaim=conservative and compaction need the range's memory");
	if (kheap_is_conservative(description) &&
	    description->size >> ilog2(description->granule) > SCANNED_GRANULES_MAX)
		return kheap_refuse(why, -E2BIG,
				    "reclaim=conservative takes at most 2^28 granules: set a larger granule=");
	return 0;
}

static enum kheap_resource bookkeeping_of(const struct kheap *heap)
{
	return heap->description.fit.list ? KHEAP_USER_LIST_BOOKKEEPING : KHEAP_USER_BOOKKEEPING;
}

/* Charge the heap to its maker, unless that is a driver. */
static int enrol(struct kheap *heap, struct kheap_why *why)
{
	struct kheap_account *account = heap->driver ? NULL : kheap_account_of_caller();

	if (IS_ERR(account))
		return PTR_ERR(account);
	if (!kheap_quota_take(kheap_quota_of(account, KHEAP_USER_HEAPS), 1)) {
		kheap_account_put(account);
		return kheap_account_refuse(KHEAP_USER_HEAPS, why);
	}
	heap->account = account;
	heap->bookkeeping = kheap_quota_of(account, bookkeeping_of(heap));
	return 0;
}

static void strike_off(struct kheap *heap)
{
	kheap_quota_return(kheap_quota_of(heap->account, KHEAP_USER_HEAPS), 1);
}

static u64 region_bytes(const struct kheap *heap)
{
	return round_up(heap->range.size, (u64)PAGE_SIZE);
}

static int take_range(struct kheap *heap, const struct kheap_spec *spec, struct kheap_why *why)
{
	struct kheap_quota *quota = kheap_quota_of(heap->account, KHEAP_USER_REGION);
	struct kheap_range *range = &heap->range;
	int err;

	if (spec->range)
		*range = *spec->range;
	range->size = heap->description.size;
	if (spec->range || spec->bare)
		return 0;
	if (!kheap_quota_take(quota, region_bytes(heap)))
		return kheap_account_refuse(KHEAP_USER_REGION, why);
	err = kheap_region_take(range->size, spec->driver ? heap->description.granule : 0,
				&range->phys, why);
	if (err) {
		kheap_quota_return(quota, region_bytes(heap));
		return err;
	}
	heap->in_region = true;
	range->memory = phys_to_virt(range->phys);
	range->base = spec->driver ? range->phys : 0;
	return 0;
}

static int make_arena(struct kheap *heap, const struct kheap_spec *spec, struct kheap_why *why)
{
	struct kheap_arena_spec arena_spec = {
		.policy = heap->description.policy,
		.base = heap->range.base,
		.size = heap->range.size,
		.granule = heap->description.granule,
		.fit = heap->description.fit,
		/* A user's greed ends in ENOMEM and is charged to them, not in the OOM killer. */
		.gfp = spec->driver ? GFP_KERNEL : GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL,
		.quota = heap->bookkeeping,
		.atomic = spec->atomic,
		.journal = spec->journal,
	};
	struct kheap_arena *arena = kheap_arena_create(&arena_spec, why);

	if (arena == ERR_PTR(-EDQUOT))
		return kheap_account_refuse(bookkeeping_of(heap), why);
	if (IS_ERR(arena))
		return PTR_ERR(arena);
	heap->arena = arena;
	kheap_arena_charge(arena, ksize(heap));
	return kheap_cpus_init(heap);
}

/*
 * Each kind of heap has a lock class. A driver may allocate under mmap_lock, which nests
 * inside a user's heap; and, from an atomic heap, in reclaim, which nests inside the others.
 */
static void init_mutex(struct kheap *heap, const struct kheap_spec *spec)
{
	static struct lock_class_key atomic_heap, sleeping_heap;

	mutex_init(&heap->mutex);
	if (spec->atomic)
		lockdep_set_class(&heap->mutex, &atomic_heap);
	else if (spec->driver)
		lockdep_set_class(&heap->mutex, &sleeping_heap);
}

static struct kheap *new_heap(const struct kheap_spec *spec)
{
	struct kheap *heap = kzalloc(sizeof(*heap), GFP_KERNEL_ACCOUNT);

	if (!heap)
		return NULL;
	spin_lock_init(&heap->spinlock);
	spin_lock_init(&heap->mutator_lock);
	init_mutex(heap, spec);
	kref_init(&heap->ref);
	INIT_LIST_HEAD(&heap->layers);
	init_waitqueue_head(&heap->hangup);
	strscpy(heap->name, spec->name, sizeof(heap->name));
	heap->owner = spec->driver ? GLOBAL_ROOT_UID : current_euid();
	heap->driver = spec->driver;
	heap->by_handle = spec->by_handle || !spec->driver;
	heap->atomic = spec->atomic;
	return heap;
}

/* Give back all that a heap holds, however little of it was made. */
static void dismantle(struct kheap *heap)
{
	if (heap->arena) {
		kheap_cpus_destroy(heap);
		kheap_arena_destroy(heap->arena);
	}
	if (heap->in_region) {
		kheap_region_give_back(heap->range.phys);
		kheap_quota_return(kheap_quota_of(heap->account, KHEAP_USER_REGION),
				   region_bytes(heap));
	}
	kheap_policy_put(heap->description.policy);
}

static int build(struct kheap *heap, const struct kheap_spec *spec, struct kheap_why *why)
{
	int err = kheap_description_parse(spec->description, &heap->description, why);

	if (err)
		return err;
	heap->chained = heap->description.policy->flags & KHEAP_POLICY_CHAINED;
	heap->managed = heap->description.reclaim || heap->description.on_failure ||
			heap->description.poison;
	err = complete_description(&heap->description, spec, why);
	err = err ?: check_managed(heap, spec, why);
	err = err ?: enrol(heap, why);
	err = err ?: take_range(heap, spec, why);
	err = err ?: make_arena(heap, spec, why);
	err = err ?: kheap_table_add(heap, why);
	if (err) {
		dismantle(heap);
		strike_off(heap);
	}
	return err;
}

/* Returns a reference to a new heap, which lives until kheap_heap_destroy(). */
struct kheap *kheap_heap_create(const struct kheap_spec *spec, struct kheap_why *why)
{
	struct kheap *heap;
	int err;

	if (*spec->name && !kheap_name_valid(spec->name))
		return ERR_PTR(kheap_refuse(why, -EINVAL,
					    "a name has at most %d letters, digits, '-' or '_', and does not start with '-'",
					    KHEAP_NAME_MAX - 1));
	why->text[0] = '\0';
	heap = new_heap(spec);
	err = heap ? build(heap, spec, why) : -ENOMEM;
	if (!err) {
		trace_kheap_create(heap->id, heap->name, heap->description.granule, heap->atomic);
		return heap;
	}
	if (!why->text[0])
		kheap_refuse(why, err, "the heap could not be set up: %pe", ERR_PTR(err));
	if (heap)
		kheap_put(heap);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_heap_create);

/* With the mutex held. Nothing can enter, map or list the heap afterwards. */
static int mark_dead(struct kheap *heap)
{
	int maps = atomic_cmpxchg(&heap->maps, 0, -1);
	struct kheap_layer *layer, *next;

	if (maps)
		return maps > 0 ? -EBUSY : -ENODEV;
	spin_lock_irq(&heap->spinlock);
	WRITE_ONCE(heap->dead, true);
	spin_unlock_irq(&heap->spinlock);
	list_for_each_entry_safe(layer, next, &heap->layers, in_heap)
		layer->destroy(heap);
	kheap_handles_destroy(heap);
	wake_up_all(&heap->hangup);
	return 0;
}

static int destroy_and_unlock(struct kheap *heap)
{
	int err = mark_dead(heap);

	mutex_unlock(&heap->mutex);
	if (err)
		return err;
	dismantle(heap);
	/* Last, since it waits for those who are reading the heap's files in /proc. */
	kheap_table_remove(heap);
	strike_off(heap);
	return 0;
}

/* The caller's reference stays good, but kheap_enter() fails from now on. */
int kheap_heap_destroy(struct kheap *heap)
{
	mutex_lock(&heap->mutex);
	return destroy_and_unlock(heap);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_heap_destroy);

/* For a heap that others may be using, and may never leave. */
int kheap_heap_destroy_killable(struct kheap *heap)
{
	return mutex_lock_killable(&heap->mutex) ? -EINTR : destroy_and_unlock(heap);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_heap_destroy_killable);

/* At unload, when nothing is open or mapped. */
void kheap_heap_destroy_all(void)
{
	struct kheap *heap;

	while ((heap = kheap_table_next(0))) {
		kheap_heap_destroy(heap);
		kheap_put(heap);
	}
}

static void release(struct kref *ref)
{
	struct kheap *heap = container_of(ref, struct kheap, ref);

	kheap_account_put(heap->account);
	put_pid(heap->mutator.thread);
	kfree(heap);
}

void kheap_put(struct kheap *heap)
{
	kref_put(&heap->ref, release);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_put);

/* Returns a reference to a named heap that the calling user may work on. */
struct kheap *kheap_open(const char *name)
{
	struct kheap *heap = kheap_table_find(name);

	if (!heap)
		return ERR_PTR(-ENOENT);
	if (heap->driver || !(uid_eq(heap->owner, current_euid()) || capable(CAP_SYS_ADMIN))) {
		kheap_put(heap);
		return ERR_PTR(-EPERM);
	}
	return heap;
}

/* Take all of a heap's locks, unless it is dead or the caller is being killed. */
int kheap_enter(struct kheap *heap)
{
	if (mutex_lock_killable(&heap->mutex))
		return -EINTR;
	if (unlikely(heap->dead)) {
		mutex_unlock(&heap->mutex);
		return -ENODEV;
	}
	if (heap->atomic)
		kheap_take_spinlock(heap);
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_enter);

void kheap_leave(struct kheap *heap)
{
	if (heap->atomic)
		kheap_drop_spinlock(heap);
	mutex_unlock(&heap->mutex);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_leave);

/* Between kheap_enter() and kheap_leave(): let others run. An atomic heap may change. */
void kheap_breathe(struct kheap *heap)
{
	if (heap->atomic)
		kheap_drop_spinlock(heap);
	cond_resched();
	if (heap->atomic)
		kheap_take_spinlock(heap);
}
