/* SPDX-License-Identifier: GPL-2.0 */
/* Running a function on a chosen CPU, in a task, a softirq or an interrupt. */
#ifndef _KHEAP_KUNIT_CONTEXT_H
#define _KHEAP_KUNIT_CONTEXT_H

#include <linux/cpumask.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/workqueue.h>

enum context { IN_TASK, IN_SOFTIRQ, IN_INTERRUPT, CONTEXTS };

struct call {
	void (*function)(void *data);
	void *data;
	enum context context;
	struct tasklet_struct tasklet;
	struct irq_work interrupt;
};

static inline void call_from_softirq(struct tasklet_struct *tasklet)
{
	struct call *call = container_of(tasklet, struct call, tasklet);

	call->function(call->data);
}

static inline void call_from_interrupt(struct irq_work *interrupt)
{
	struct call *call = container_of(interrupt, struct call, interrupt);

	call->function(call->data);
}

static inline void call_init(struct call *call, void (*function)(void *data), void *data)
{
	*call = (struct call){ .function = function, .data = data };
	tasklet_setup(&call->tasklet, call_from_softirq);
	init_irq_work(&call->interrupt, call_from_interrupt);
}

/* Wait for the softirq and the interrupt, if either was raised. */
static inline void call_wait(struct call *call)
{
	irq_work_sync(&call->interrupt);
	tasklet_kill(&call->tasklet);
}

static inline long call_on_this_cpu(void *data)
{
	struct call *call = data;

	if (call->context == IN_SOFTIRQ)
		tasklet_schedule(&call->tasklet);
	else if (call->context == IN_INTERRUPT)
		irq_work_queue(&call->interrupt);
	else
		call->function(call->data);
	call_wait(call);
	return 0;
}

/* CPUs are counted from 0 among those that are online, and round again. */
static inline unsigned int nth_cpu(unsigned int n)
{
	return cpumask_nth(n % num_online_cpus(), cpu_online_mask);
}

static inline void call_in(unsigned int cpu, enum context context, void (*function)(void *data),
			   void *data)
{
	struct call call;

	call_init(&call, function, data);
	call.context = context;
	work_on_cpu(nth_cpu(cpu), call_on_this_cpu, &call);
}

#endif /* _KHEAP_KUNIT_CONTEXT_H */
