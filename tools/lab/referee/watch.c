// SPDX-License-Identifier: GPL-2.0
/*
 * Watches the module named "submission": counts the memory that it holds, and makes one
 * allocation of its init function fail. The parameters are the whole interface, and the
 * counts start afresh at each load. Like the referee, it cannot be unloaded.
 *
 * The kernel's tracepoints report each allocation, whichever call the student chose.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/spinlock.h>
#include <linux/tracepoint.h>

/* The slab allocator takes smaller runs of pages for itself, at any time. */
#define REGION_ORDER_MIN 4
#define HOLDINGS_MAX 2048

static unsigned int fail_nth;
module_param(fail_nth, uint, 0644);
MODULE_PARM_DESC(fail_nth, "in: which allocation of init fails, or 0; out: 0 if init got so far");

static unsigned long kmalloc_bytes;
module_param(kmalloc_bytes, ulong, 0444);
MODULE_PARM_DESC(kmalloc_bytes, "what the module has had from kmalloc(), and not freed");

static unsigned long page_bytes;
module_param(page_bytes, ulong, 0444);
MODULE_PARM_DESC(page_bytes, "what its init has had from the page allocator, and not freed");

struct holding {
	const void *start;
	size_t size;
};

/* One array is for kmalloc(), and one for the runs of pages. */
static struct holding objects[HOLDINGS_MAX], runs[8];
static unsigned int object_count, run_count;
static DEFINE_RAW_SPINLOCK(holdings_lock);

static struct module *watched;
static int (*real_init)(void);
static struct task_struct *task_in_init;

static void on_kmalloc(void *unused, unsigned long caller, const void *object, size_t size,
		       size_t granted, gfp_t gfp, int node)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&holdings_lock, flags);
	if (watched && within_module(caller, watched) && object && object_count < HOLDINGS_MAX) {
		objects[object_count++] = (struct holding){ object, size };
		kmalloc_bytes += size;
		/* A large object is a run of pages, which must not count twice. */
		if (run_count && runs[run_count - 1].start == object)
			page_bytes -= runs[--run_count].size;
	}
	raw_spin_unlock_irqrestore(&holdings_lock, flags);
}

static void on_kfree(void *unused, unsigned long caller, const void *object)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&holdings_lock, flags);
	for (unsigned int i = 0; i < object_count; i++) {
		if (objects[i].start == object) {
			kmalloc_bytes -= objects[i].size;
			objects[i] = objects[--object_count];
			break;
		}
	}
	raw_spin_unlock_irqrestore(&holdings_lock, flags);
}

static void on_page_alloc(void *unused, struct page *page, unsigned int order, gfp_t gfp, int type)
{
	unsigned long flags;

	if (current != task_in_init || !page || order < REGION_ORDER_MIN)
		return;
	raw_spin_lock_irqsave(&holdings_lock, flags);
	if (run_count < ARRAY_SIZE(runs)) {
		runs[run_count++] = (struct holding){ page_address(page), PAGE_SIZE << order };
		page_bytes += PAGE_SIZE << order;
	}
	raw_spin_unlock_irqrestore(&holdings_lock, flags);
}

/* A run may be given back a page at a time, from its start, as free_pages_exact() does. */
static void on_page_free(void *unused, struct page *page, unsigned int order)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&holdings_lock, flags);
	for (struct holding *run = runs; run < runs + run_count; run++) {
		size_t size = min(run->size, PAGE_SIZE << order);

		if (run->start == page_address(page)) {
			run->start += size;
			run->size -= size;
			page_bytes -= size;
		}
	}
	raw_spin_unlock_irqrestore(&holdings_lock, flags);
}

/* The loader's own allocations come before and after this, so none of them fails. */
static int watched_init(void)
{
	int err;

	task_in_init = current;
	current->fail_nth = fail_nth;
	err = real_init();
	fail_nth = xchg(&current->fail_nth, 0);
	task_in_init = NULL;
	WARN(err > 0, "init must return 0 or a negative errno");
	return err;
}

static void start_watching(struct module *module)
{
	watched = module;
	object_count = 0;
	run_count = 0;
	kmalloc_bytes = 0;
	page_bytes = 0;
	real_init = module->init;
	if (real_init)
		module->init = watched_init;
}

static int on_module(struct notifier_block *unused, unsigned long state, void *data)
{
	struct module *module = data;
	unsigned long flags;

	raw_spin_lock_irqsave(&holdings_lock, flags);
	if (state == MODULE_STATE_GOING && module == watched)
		watched = NULL;
	if (state == MODULE_STATE_COMING && !strcmp(module->name, "submission"))
		start_watching(module);
	raw_spin_unlock_irqrestore(&holdings_lock, flags);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

/* The kernel does not export the page allocator's tracepoints, so all are found by name. */
static void attach(struct tracepoint *tracepoint, void *unused)
{
	static const struct {
		const char *name;
		void *probe;
	} probes[] = {
		{ "kmalloc", on_kmalloc },
		{ "kfree", on_kfree },
		{ "mm_page_alloc", on_page_alloc },
		{ "mm_page_free", on_page_free },
	};

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		if (!strcmp(tracepoint->name, probes[i].name))
			WARN_ON(tracepoint_probe_register(tracepoint, probes[i].probe, NULL));
}

static int __init watch_init(void)
{
	for_each_kernel_tracepoint(attach, NULL);
	return register_module_notifier(&module_notifier);
}
module_init(watch_init);

MODULE_DESCRIPTION("Counts a student's module's memory for kheap-grade");
MODULE_LICENSE("GPL");
