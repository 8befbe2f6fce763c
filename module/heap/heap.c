// SPDX-License-Identifier: GPL-2.0
/* A heap's life: making it, entering it, destroying it. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/io.h>
#include <linux/slab.h>

#include "policy/core/arena.h"
#include "testable.h"
#include "driver.h"
#include "handle.h"
#include "owners.h"
#include "table.h"
#include "trace.h"

/* A heap with no size= gets this share of the region. */
#define DEFAULT_SHARE 8
/* With no region, a bare heap gets what it would from the default one. */
#define DEFAULT_BARE_SIZE SZ_8M

const struct kheap_manager *kheap_manager __ro_after_init;

/* It is never more than the heap's owner may have of the region. */
static u64 default_size(const struct kheap *heap, const struct kheap_spec *spec)
{
	struct kheap_quota *quota = kheap_quota_of(heap->account, KHEAP_USER_REGION);
	u64 granule = heap->description.granule, size;
	struct kheap_region_info region;

	kheap_region_info(&region);
	size = region.size / DEFAULT_SHARE ?: DEFAULT_BARE_SIZE;
	if (quota && !spec->bare)
		size = min_t(u64, size, round_down(READ_ONCE(*quota->limit), (u64)PAGE_SIZE));
	return max(round_down(size, granule), granule);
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
static int complete_description(struct kheap *heap, const struct kheap_spec *spec,
				struct kheap_why *why)
{
	struct kheap_description *description = &heap->description;

	if (spec->range) {
		int err = check_range(spec->range, description, why);

		if (err)
			return err;
		description->size = description->size ?: spec->range->size;
	} else if (!description->size) {
		description->size = default_size(heap, spec);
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

static enum kheap_resource bookkeeping_of(const struct kheap *heap)
{
	return heap->description.fit.list ? KHEAP_USER_LIST_BOOKKEEPING : KHEAP_USER_BOOKKEEPING;
}

/* Charge the heap to its maker, unless that is a driver. */
static int charge_owner(struct kheap *heap, struct kheap_why *why)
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

void kheap_uncharge_owner(struct kheap *heap)
{
	kheap_quota_return(kheap_quota_of(heap->account, KHEAP_USER_HEAPS), 1);
}

static void lease_ended(struct kheap_lease *lease)
{
	struct kheap *heap = container_of(lease, struct kheap, lease);

	kheap_quota_return(kheap_quota_of(heap->account, KHEAP_USER_REGION), lease->size);
	kheap_put(heap);
}

/*
 * A heap starts at an aligned address if it can. A user's blocks are aligned by their offsets, so
 * their physical alignment depends on that. A driver's are aligned by their physical addresses,
 * so at an odd start its heap would hold fewer aligned blocks, and only smaller buddies.
 */
static void plan_lease(struct kheap *heap)
{
	struct kheap_lease *lease = &heap->lease;

	lease->size = round_up(heap->range.size, (u64)PAGE_SIZE);
	lease->ended = lease_ended;
	lease->min_align = heap->driver ? heap->description.granule : PAGE_SIZE;
	lease->align = max(lease->min_align,
			   min_t(u64, rounddown_pow_of_two(lease->size), KHEAP_ALIGN_MAX));
}

static int take_range(struct kheap *heap, const struct kheap_spec *spec, struct kheap_why *why)
{
	struct kheap_quota *quota = kheap_quota_of(heap->account, KHEAP_USER_REGION);
	struct kheap_range *range = &heap->range;
	int err;

	if (spec->range)
		*range = *spec->range;
	range->size = heap->description.size;
	heap->max_align = KHEAP_SIZE_MAX;
	if (spec->range || spec->bare)
		return 0;
	plan_lease(heap);
	kheap_region_reap();
	if (!kheap_quota_take(quota, heap->lease.size))
		return kheap_account_refuse(KHEAP_USER_REGION, why);
	err = kheap_region_take(&heap->lease, why);
	if (err) {
		kheap_quota_return(quota, heap->lease.size);
		return err;
	}
	/* The lease keeps this structure, and so its owner's account, until it ends. */
	kref_get(&heap->ref);
	heap->in_region = true;
	range->phys = heap->lease.phys;
	range->memory = phys_to_virt(range->phys);
	range->base = spec->driver ? range->phys : 0;
	if (!spec->driver)
		heap->max_align = heap->lease.align;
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
		.gfp = heap->gfp,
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
	heap->free_block = arena->policy->free;
	kheap_arena_charge(arena, ksize(heap));
	if (heap->atomic)
		kheap_driver_init(heap);
	return 0;
}

/*
 * Memory reclaim may use an atomic heap, and a sleeping heap allocates memory under its mutex.
 * Lockdep would see a cycle there, were the two mutexes of one class.
 */
static void init_mutex(struct kheap *heap, const struct kheap_spec *spec)
{
	static struct lock_class_key atomic_heap;

	mutex_init(&heap->mutex);
	if (spec->atomic)
		lockdep_set_class(&heap->mutex, &atomic_heap);
}

static struct kheap *new_heap(const struct kheap_spec *spec)
{
	struct kheap *heap = kzalloc(sizeof(*heap), GFP_KERNEL_ACCOUNT);

	if (!heap)
		return NULL;
	spin_lock_init(&heap->spinlock);
	init_mutex(heap, spec);
	kref_init(&heap->ref);
	xa_init_flags(&heap->loans, XA_FLAGS_ACCOUNT);
	init_waitqueue_head(&heap->hangup);
	strscpy(heap->name, spec->name, sizeof(heap->name));
	heap->owner = spec->driver ? GLOBAL_ROOT_UID : current_euid();
	/* A user's greed is charged to them, and ends in ENOMEM rather than in the OOM killer. */
	heap->gfp = spec->driver ? GFP_KERNEL : GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL;
	heap->driver = spec->driver;
	heap->by_handle = spec->by_handle || !spec->driver;
	heap->atomic = spec->atomic;
	return heap;
}

/* This and the next give back all that a heap holds, however little of it was made. */
static void destroy_blocks(struct kheap *heap)
{
	if (heap->manager_data)
		kheap_manager->destroy(heap);
	kheap_handles_destroy(heap);
}

static void release_space(struct kheap *heap)
{
	kheap_ranges_destroy(heap);
	kheap_owners_destroy(heap);
	if (heap->arena)
		kheap_arena_destroy(heap->arena);
	if (heap->in_region)
		kheap_region_give_back(&heap->lease);
	kheap_policy_put(heap->description.policy);
}

static int start_manager(struct kheap *heap, struct kheap_why *why)
{
	int err = kheap_manager ? kheap_quota_errno(heap, kheap_manager->create(heap)) : 0;

	return err == -EDQUOT ? kheap_account_refuse(bookkeeping_of(heap), why) : err;
}

static int build(struct kheap *heap, const struct kheap_spec *spec, struct kheap_why *why)
{
	int err = kheap_description_parse(spec->description, &heap->description, why);

	if (err)
		return err;
	heap->chained = heap->description.policy->flags & KHEAP_POLICY_CHAINED;
	err = charge_owner(heap, why);
	err = err ?: complete_description(heap, spec, why);
	if (!err && kheap_manager)
		err = kheap_manager->validate(heap, spec, why);
	err = err ?: take_range(heap, spec, why);
	err = err ?: make_arena(heap, spec, why);
	err = err ?: start_manager(heap, why);
	err = err ?: kheap_table_add(heap, why);
	if (err) {
		destroy_blocks(heap);
		release_space(heap);
		kheap_uncharge_owner(heap);
	}
	return err;
}

/* Returns a reference to a new heap, which lives until kheap_heap_destroy(). */
struct kheap *kheap_heap_create(const struct kheap_spec *spec, struct kheap_why *why)
{
	struct kheap *heap;
	int err;

	if (*spec->name && !kheap_heap_name_valid(spec->name))
		return ERR_PTR(kheap_refuse(why, -EINVAL,
					    "a name has at most %d letters, digits or marks from -_.:@, and does not start with '-' or '.'",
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

/* Nothing can enter, map or list the heap afterwards. */
static int mark_dead(struct kheap *heap)
{
	if (heap->dead)
		return -ENODEV;
	if (atomic_read(&heap->maps) || !xa_empty(&heap->loans))
		return -EBUSY;
	WRITE_ONCE(heap->dead, true);
	destroy_blocks(heap);
	wake_up_all(&heap->hangup);
	return 0;
}

/* The caller's reference stays good, but kheap_enter() fails from now on. */
int kheap_heap_destroy(struct kheap *heap)
{
	int err;

	mutex_lock(&heap->mutex);
	err = mark_dead(heap);
	mutex_unlock(&heap->mutex);
	if (err)
		return err;
	release_space(heap);
	kheap_table_remove(heap);
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_heap_destroy);

/* Destroy a heap that nothing can open or map again: now, or when its last loan ends. */
void kheap_heap_abandon(struct kheap *heap)
{
	mutex_lock(&heap->mutex);
	heap->abandoned = true;
	mutex_unlock(&heap->mutex);
	kheap_heap_destroy(heap);
}

/* At unload, when nothing is open or mapped. */
void kheap_heap_destroy_all(void)
{
	struct kheap *heap;

	for (u32 id = 0; (heap = kheap_table_next(id)); kheap_put(heap)) {
		id = heap->id + 1;
		kheap_heap_destroy(heap);
	}
}

static void release(struct kref *ref)
{
	struct kheap *heap = container_of(ref, struct kheap, ref);

	kheap_account_put(heap->account);
	kfree(heap);
}

void kheap_put(struct kheap *heap)
{
	kref_put(&heap->ref, release);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_put);

/* Whoever is charged for a heap must be able to destroy it, though another ID made it. */
static bool belongs_to(const struct kheap *heap, kuid_t user)
{
	return uid_eq(heap->owner, user) || (heap->account && uid_eq(heap->account->user, user));
}

/* Returns a reference to a named heap that the calling user may work on. */
struct kheap *kheap_open(const char *name)
{
	struct kheap *heap = kheap_table_find(name);

	if (!heap)
		return ERR_PTR(-ENOENT);
	if (heap->driver || !(belongs_to(heap, current_euid()) || capable(CAP_SYS_ADMIN))) {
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

/* Let other tasks run, during long work in an entered heap. An atomic heap may change. */
void kheap_lock_break(struct kheap *heap)
{
	if (heap->atomic)
		kheap_drop_spinlock(heap);
	cond_resched();
	if (heap->atomic)
		kheap_take_spinlock(heap);
}
