// SPDX-License-Identifier: GPL-2.0
/* The grader's module, for a throw-away guest alone: it cannot be unloaded, and may panic. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/uaccess.h>

#include "referee.h"

/* Under -icount, a millisecond is a million instructions. */
#define TICK_MS 20

/* In millions of instructions; 0 if there is no limit. */
static long allowance;

/* An idle guest's clock jumps when the host is busy. Counting ticks makes that cost only one. */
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

static bool is_sound(const struct game *game, u32 steps)
{
	for (u32 i = 0; i < steps; i++)
		if (game->step[i].slot >= game->slots)
			return false;
	return game->steps == steps && !game->policy[sizeof(game->policy) - 1];
}

static long play(struct game __user *user)
{
	struct game *game;
	size_t bytes;
	u32 steps;
	int err;

	if (get_user(steps, &user->steps))
		return -EFAULT;
	if (steps > GAME_STEPS_MAX)
		return -E2BIG;
	bytes = struct_size(game, step, steps);
	game = vmemdup_user(user, bytes);
	if (IS_ERR(game))
		return PTR_ERR(game);
	err = is_sound(game, steps) ? referee_play(game) : -EPROTO;
	if (copy_to_user(user, game, bytes))
		err = -EFAULT;
	kvfree(game);
	return err;
}

static long referee_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	if (command == REFEREE_LIMIT)
		return set_limit(argument);
	return command == REFEREE_PLAY ? play((struct game __user *)argument) : -ENOTTY;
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
	return err;
}
module_init(referee_init);

MODULE_DESCRIPTION("Plays traces on a student's policy for kheap-grade");
MODULE_LICENSE("GPL");
