// SPDX-License-Identifier: GPL-2.0
/* The grader's module, for a throw-away guest alone: it cannot be unloaded, and may panic. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/panic_notifier.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/uaccess.h>

#include "referee.h"

/* Under -icount, a millisecond is a million instructions. */
#define TICK_MS 20

/* In millions of instructions; 0 if there is no limit. */
static long allowance;

/*
 * An idle guest's clock jumps when the host is busy. This counts ticks and not time, so a jump
 * costs only one tick.
 */
static void tick(struct timer_list *timer)
{
	long left = READ_ONCE(allowance);

	if (!left)
		return;
	if (left <= TICK_MS)
		panic(OUT_OF_INSTRUCTIONS);
	WRITE_ONCE(allowance, left - TICK_MS);
	mod_timer(timer, jiffies + msecs_to_jiffies(TICK_MS));
}

static DEFINE_TIMER(ticker, tick);

static long set_limit(unsigned long millions)
{
	WRITE_ONCE(allowance, millions);
	mod_timer(&ticker, jiffies + msecs_to_jiffies(TICK_MS));
	return 0;
}

int referee_steps_begun = -1;

/* A guest that crashes sends no reply, so only its log can say which step was to blame. */
static int log_step(struct notifier_block *notifier, unsigned long event, void *message)
{
	if (referee_steps_begun >= 0)
		pr_emerg(STEPS_BEGUN "%d\n", referee_steps_begun);
	return NOTIFY_DONE;
}

static struct notifier_block panic_notifier = { .notifier_call = log_step };

static bool is_sound(const struct replay *replay, u32 steps)
{
	for (u32 i = 0; i < steps; i++)
		if (replay->step[i].tag >= replay->tags)
			return false;
	return replay->steps == steps && !replay->policy[sizeof(replay->policy) - 1];
}

static long play(struct replay __user *user)
{
	struct replay *replay;
	size_t bytes;
	u32 steps;
	int err;

	if (get_user(steps, &user->steps))
		return -EFAULT;
	if (steps > REPLAY_STEPS_MAX)
		return -E2BIG;
	bytes = struct_size(replay, step, steps);
	replay = vmemdup_user(user, bytes);
	if (IS_ERR(replay))
		return PTR_ERR(replay);
	referee_steps_begun = 0;
	err = is_sound(replay, steps) ? referee_play(replay) : -EPROTO;
	referee_steps_begun = -1;
	if (copy_to_user(user, replay, bytes))
		err = -EFAULT;
	kvfree(replay);
	return err;
}

static long referee_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	if (command == REFEREE_LIMIT)
		return set_limit(argument);
	return command == REFEREE_PLAY ? play((struct replay __user *)argument) : -ENOTTY;
}

static const struct file_operations referee_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = referee_ioctl,
};

static struct miscdevice referee_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kheap-referee",
	.fops = &referee_fops,
};

static int __init referee_init(void)
{
	int err = misc_register(&referee_device);

	if (err)
		return err;
	err = referee_mutant_register();
	if (err)
		misc_deregister(&referee_device);
	else
		atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	return err;
}
module_init(referee_init);

MODULE_DESCRIPTION("Plays traces on a student's policy for kheap-grade");
MODULE_LICENSE("GPL");
