/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Watching the kernel's own range allocators, so that a driver can be recorded before it is ported.
 *
 * A kretprobe on each of an allocator's functions turns its calls into the events of trace.h.
 * The probes that tracefs can make would not do. They are refused in lib/, where gen_pool is,
 * and they cannot follow a list to find the blocks of a request, or those already allocated.
 *
 * A handler runs with preemption off, in any context. It is inside the driver's call, so the
 * lock that the driver holds for the call protects the handler too.
 */
#ifndef _KHEAP_PROBE_H
#define _KHEAP_PROBE_H

#include <linux/ptrace.h>
#include <linux/types.h>

/* One gen_pool, drm_mm or DRM buddy. */
struct kheap_instance {
	/* The allocator's own structure, or NULL if this entry is unused. */
	void *address;
	/* What the events call it. No number is used twice. */
	u32 id;
	/* The size that the events have last given. */
	u64 size;
	bool caller_known;
	/* A probed call is under way, so any other call is the allocator's own. */
	bool busy;
};

struct kheap_probed_range {
	/* Only a drm_mm gives this. A gen_pool's may be a kernel address, and a buddy's is 0. */
	u64 base;
	u64 size;
	/* 0 if the allocator has none. */
	u64 granule;
};

/* What a driver asked for, in offsets from the start of the range. */
struct kheap_probed_request {
	u64 size;
	u64 align;
	/* The window. A @high of 0 means no limit. */
	u64 low, high;
	bool top;
	/* The driver chose the block's place. */
	bool fixed;
};

/* What a function's entry leaves for its return. It starts as zeroes. */
struct kheap_probed_call {
	struct kheap_instance *instance;
	struct kheap_probed_request request;
	/* The argument in which the function leaves its answer: a node or a list. */
	void *answer;
	/* How many blocks that list had before the call. */
	size_t listed;
};

/**
 * struct kheap_probe - how to watch one function
 * @function: its name
 * @enter: sets &kheap_probed_call.instance, unless the call is of no further interest
 * @leave: optional; takes the function's return value
 */
struct kheap_probe {
	const char *function;
	void (*enter)(struct kheap_probed_call *call, struct pt_regs *regs);
	void (*leave)(struct kheap_probed_call *call, unsigned long result);
};

/* Each ends with an empty entry. */
extern const struct kheap_probe kheap_gen_pool_probes[];
extern const struct kheap_probe kheap_drm_mm_probes[];
extern const struct kheap_probe kheap_drm_buddy_probes[];

static inline void *kheap_pointer_argument(struct pt_regs *regs, unsigned int index)
{
	return (void *)regs_get_kernel_argument(regs, index);
}

/*
 * Returns the instance at @address, or NULL if there are too many to follow. The first
 * time, it calls @report_blocks, which must give an event for each block in use.
 */
struct kheap_instance *kheap_instance_find(void *address, const struct kheap_probed_range *range,
					   void (*report_blocks)(u32 id, void *address));

/* The @enter of a function that makes or destroys the instance in its first argument. */
void kheap_instance_forget(struct kheap_probed_call *call, struct pt_regs *regs);

/*
 * Puts probes on the allocator of this name; only one is probed at a time. The caller must
 * keep this call and the two below from running at once.
 */
int kheap_probes_start(const char *allocator);
void kheap_probes_stop(void);

/* How many calls have gone unreported. The probes must have been started. */
unsigned long kheap_probes_missed(void);

#endif /* _KHEAP_PROBE_H */
