// SPDX-License-Identifier: GPL-2.0
/* Fails the nth allocation in kheap's load, from the setting up of its sysfs files on. */
#include <linux/module.h>
#include <linux/sched.h>

static unsigned int nth;
module_param(nth, uint, 0600);
MODULE_PARM_DESC(nth, "which allocation fails; after a load, 0 if there were that many");

static int module_changed(struct notifier_block *notifier, unsigned long state, void *data)
{
	const struct module *module = data;

	if (strcmp(module->name, "kheap"))
		return NOTIFY_DONE;
	if (state == MODULE_STATE_COMING) {
		current->fail_nth = nth;
		nth = 0;
	} else if (current->fail_nth) {
		nth = current->fail_nth;
		current->fail_nth = 0;
	}
	return NOTIFY_OK;
}

/* After tracing has set up the module's events. */
static struct notifier_block watcher = { .notifier_call = module_changed, .priority = INT_MIN };

static int __init starve_init(void)
{
	return register_module_notifier(&watcher);
}
module_init(starve_init);

static void __exit starve_exit(void)
{
	unregister_module_notifier(&watcher);
}
module_exit(starve_exit);

MODULE_DESCRIPTION("Fault injection for kheap's load");
MODULE_LICENSE("GPL");
