// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/kheap/probe. Writing an allocator's name puts probes on it, and they stay until that
 * file is closed, so a recorder that is killed leaves none. Reading gives the calls missed.
 */
#include <linux/capability.h>
#include <linux/uaccess.h>

#include "probe/probe.h"
#include "iface.h"

static DEFINE_MUTEX(probe_lock);
/* The file that placed the probes, or NULL if there are none. */
static struct file *holder;

static ssize_t probe_write(struct file *file, const char __user *text, size_t length, loff_t *at)
{
	char name[16] = {};
	int err;

	if (!file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	if (length >= sizeof(name))
		return -EINVAL;
	if (copy_from_user(name, text, length))
		return -EFAULT;
	mutex_lock(&probe_lock);
	err = kheap_probes_start(name);
	if (!err)
		holder = file;
	mutex_unlock(&probe_lock);
	return err ?: length;
}

static int probe_show(struct seq_file *file, void *unused)
{
	mutex_lock(&probe_lock);
	seq_printf(file, "missed %lu\n", holder ? kheap_probes_missed() : 0);
	mutex_unlock(&probe_lock);
	return 0;
}

static int probe_open(struct inode *inode, struct file *file)
{
	return single_open(file, probe_show, NULL);
}

static int probe_release(struct inode *inode, struct file *file)
{
	mutex_lock(&probe_lock);
	if (holder == file) {
		kheap_probes_stop();
		holder = NULL;
	}
	mutex_unlock(&probe_lock);
	return single_release(inode, file);
}

static const struct proc_ops probe_operations = {
	.proc_open = probe_open,
	.proc_read = seq_read,
	.proc_write = probe_write,
	.proc_lseek = seq_lseek,
	.proc_release = probe_release,
};

/* Removing the folder releases the open files, and so removes the probes. */
struct proc_dir_entry *kheap_proc_add_probe(struct proc_dir_entry *parent)
{
	return proc_create("probe", 0600, parent, &probe_operations);
}
