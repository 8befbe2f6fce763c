// SPDX-License-Identifier: GPL-2.0
/* Placing and removing the probes, and numbering the instances that they meet. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "probe.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* A handler cannot allocate memory, so there is room for a fixed number of instances at once. */
#define INSTANCES_MAX	1024

/* Besides one for each CPU, this many calls of a function may be asleep or interrupted. */
#define SPARE_CALLS	64

static const struct {
	const char *name;
	const struct kheap_probe *probes;
} allocators[] = {
	{ "gen_pool", kheap_gen_pool_probes },
	/* Their probes expect each 64-bit argument to take one register. */
	{ "drm_mm", IS_ENABLED(CONFIG_64BIT) ? kheap_drm_mm_probes : NULL },
	{ "drm_buddy", IS_ENABLED(CONFIG_64BIT) ? kheap_drm_buddy_probes : NULL },
};

struct placed_probe {
	struct kretprobe kretprobe;
	const struct kheap_probe *probe;
	/* If its function has been unloaded, the probe is off, and this module must come back. */
	char awaited[MODULE_NAME_LEN];
};

/* The data of a kretprobe_instance. */
struct pending_call {
	struct kheap_probed_call call;
	const struct kheap_probe *probe;
};

struct session {
	/* Set once every probe is placed. Before that, a block's free might not be seen. */
	bool ready;
	/* Protects the three fields below, and each instance's address and id. */
	arch_spinlock_t lock;
	/* No instance is in use from this index on. */
	unsigned int used;
	u32 last_id;
	unsigned long overflows;
	struct kheap_instance instances[INSTANCES_MAX];
	/* The rest is under placing_lock. This counts what the probes that are off had missed. */
	unsigned long missed;
	unsigned int placed;
	struct placed_probe probes[];
};

/* It is set before the first probe is placed, and stays until the last handler has returned. */
static struct session *session;
static DEFINE_MUTEX(placing_lock);

/*
 * A probe that is still a breakpoint runs its handler as an NMI, so lockdep would report an
 * ordinary spinlock. No handler can interrupt this lock's holder, who calls no probed function.
 */
static unsigned long lock_instances(void)
{
	unsigned long flags;

	local_irq_save(flags);
	arch_spin_lock(&session->lock);
	return flags;
}

static void unlock_instances(unsigned long flags)
{
	arch_spin_unlock(&session->lock);
	local_irq_restore(flags);
}

static struct kheap_instance *instance_at(const void *address)
{
	for (unsigned int i = 0; i < session->used; i++)
		if (session->instances[i].address == address)
			return &session->instances[i];
	return NULL;
}

static struct kheap_instance *add_instance(void *address)
{
	struct kheap_instance *instance = instance_at(NULL);

	if (!instance && session->used == INSTANCES_MAX) {
		session->overflows++;
		return NULL;
	}
	if (!instance)
		instance = &session->instances[session->used++];
	*instance = (struct kheap_instance){ .address = address, .id = ++session->last_id };
	return instance;
}

struct kheap_instance *kheap_instance_find(void *address, const struct kheap_probed_range *range,
					   void (*report_blocks)(u32 id, void *address))
{
	struct kheap_instance *instance;
	unsigned long flags;
	bool is_new;

	flags = lock_instances();
	instance = instance_at(address);
	is_new = !instance;
	if (is_new)
		instance = add_instance(address);
	if (instance && range->size > instance->size) {
		instance->size = range->size;
		trace_kheap_probe_range(instance->id, range);
	}
	/* gen_pool has no lock. Ours keeps other calls from changing it while it is read. */
	if (instance && is_new)
		report_blocks(instance->id, address);
	unlock_instances(flags);
	return instance;
}

void kheap_instance_forget(struct kheap_probed_call *call, struct pt_regs *regs)
{
	struct kheap_instance *instance;
	unsigned long flags;

	flags = lock_instances();
	instance = instance_at(kheap_pointer_argument(regs, 0));
	if (instance)
		instance->address = NULL;
	unlock_instances(flags);
}

/* Returns 0 if on_return() is to be called. */
static int on_entry(struct kretprobe_instance *frame, struct pt_regs *regs)
{
	struct pending_call *pending = (void *)frame->data;
	struct kretprobe *kretprobe = get_kretprobe(frame);

	/* There is no kretprobe once its removal has begun. */
	if (!kretprobe || !READ_ONCE(session->ready))
		return 1;
	pending->probe = container_of(kretprobe, struct placed_probe, kretprobe)->probe;
	pending->call = (struct kheap_probed_call){};
	pending->probe->enter(&pending->call, regs);
	return !pending->call.instance || !pending->probe->leave;
}

static int on_return(struct kretprobe_instance *frame, struct pt_regs *regs)
{
	struct pending_call *pending = (void *)frame->data;
	struct kheap_instance *instance = pending->call.instance;

	if (pending->call.request.size && !READ_ONCE(instance->caller_known)) {
		WRITE_ONCE(instance->caller_known, true);
		trace_kheap_probe_caller(instance->id, get_kretprobe_retaddr(frame));
	}
	pending->probe->leave(&pending->call, regs_return_value(regs));
	return 0;
}

static int place_probe(struct placed_probe *placed)
{
	placed->kretprobe = (struct kretprobe){
		.kp.symbol_name = placed->probe->function,
		.entry_handler = on_entry,
		.handler = on_return,
		.data_size = sizeof(struct pending_call),
		.maxactive = num_possible_cpus() + SPARE_CALLS,
	};
	return register_kretprobe(&placed->kretprobe);
}

static unsigned long missed_by(const struct placed_probe *placed)
{
	return placed->awaited[0] ? 0 : placed->kretprobe.nmissed + placed->kretprobe.kp.nmissed;
}

static void follow_module(struct placed_probe *placed, struct module *module, unsigned long state)
{
	if (state == MODULE_STATE_GOING && !placed->awaited[0] &&
	    within_module((unsigned long)placed->kretprobe.kp.addr, module)) {
		unregister_kretprobe(&placed->kretprobe);
		session->missed += missed_by(placed);
		strscpy(placed->awaited, module_name(module), sizeof(placed->awaited));
	} else if (state == MODULE_STATE_COMING && !strcmp(placed->awaited, module_name(module))) {
		if (place_probe(placed))
			session->missed++;
		else
			placed->awaited[0] = '\0';
	}
}

/*
 * Reloading a driver with modprobe reloads its allocator's module too. The kernel would leave
 * the probes dead from then on, and count no call as missed.
 */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	mutex_lock(&placing_lock);
	for (unsigned int i = 0; i < session->placed; i++)
		follow_module(&session->probes[i], module, state);
	mutex_unlock(&placing_lock);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

static int place_probes(const struct kheap_probe *probes)
{
	size_t count = 0;
	int err;

	if (!probes)
		return -EOPNOTSUPP;
	while (probes[count].function)
		count++;
	session = kvzalloc(struct_size(session, probes, count), GFP_KERNEL);
	if (!session)
		return -ENOMEM;
	session->lock = (arch_spinlock_t)__ARCH_SPIN_LOCK_UNLOCKED;
	err = register_module_notifier(&module_notifier);
	mutex_lock(&placing_lock);
	for (size_t i = 0; i < count && !err; i++) {
		session->probes[i].probe = &probes[i];
		err = place_probe(&session->probes[i]);
		session->placed += !err;
	}
	mutex_unlock(&placing_lock);
	if (err)
		kheap_probes_stop();
	else
		WRITE_ONCE(session->ready, true);
	return err;
}

int kheap_probes_start(const char *allocator)
{
	int err = security_locked_down(LOCKDOWN_KPROBES);

	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++)
		if (sysfs_streq(allocator, allocators[i].name))
			return session ? -EBUSY : place_probes(allocators[i].probes);
	return -EINVAL;
}

void kheap_probes_stop(void)
{
	WRITE_ONCE(session->ready, false);
	/* Each of these calls waits for the handlers that are running. */
	unregister_module_notifier(&module_notifier);
	for (unsigned int i = 0; i < session->placed; i++)
		if (!session->probes[i].awaited[0])
			unregister_kretprobe(&session->probes[i].kretprobe);
	kvfree(session);
	session = NULL;
}

unsigned long kheap_probes_missed(void)
{
	unsigned long missed;

	mutex_lock(&placing_lock);
	missed = READ_ONCE(session->overflows) + session->missed;
	for (unsigned int i = 0; i < session->placed; i++)
		missed += missed_by(&session->probes[i]);
	mutex_unlock(&placing_lock);
	return missed;
}
