// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "device.h"

#define WALK_CHUNK 4096

/* Does a file under /sys, which a kernel need not have, hold this text? */
static bool kernel_says(const char *path, const char *text)
{
	g_autofree char *contents = NULL;

	return g_file_get_contents(path, &contents, NULL, NULL) && strstr(contents, text);
}

static bool modules_must_be_signed(void)
{
	return kernel_says("/sys/module/module/parameters/sig_enforce", "Y") ||
	       kernel_says("/sys/kernel/security/lockdown", "[integrity]") ||
	       kernel_says("/sys/kernel/security/lockdown", "[confidentiality]");
}

static G_NORETURN void fail_to_connect(int err)
{
	if (err == -EACCES || err == -EPERM)
		fail(EXIT_NO_MODULE,
		     "Run kheap as root, or have root give your group access to it.",
		     "no permission to open " KHEAP_DEVICE);
	if (err != -ENOENT && err != -ENODEV && err != -ENXIO)
		fail(EXIT_NO_MODULE, NULL, "cannot open " KHEAP_DEVICE ": %s", strerror(-err));
	if (!access("/proc/kheap", F_OK))
		fail(EXIT_NO_MODULE,
		     "Mount devtmpfs on /dev, or pass the device to this container.",
		     "the module is loaded, but " KHEAP_DEVICE " is missing");
	if (modules_must_be_signed())
		fail(EXIT_NO_MODULE,
		     "Sign kheap.ko with an enrolled key, or work in a guest: tools/vm/kheap-vm",
		     "the module is not loaded, and this kernel refuses unsigned modules");
	fail(EXIT_NO_MODULE,
	     "Load it with 'insmod kheap.ko', or work in a guest: tools/vm/kheap-vm",
	     "the module is not loaded");
}

int device_connect(void)
{
	int fd = kheap_connect();

	if (fd < 0)
		fail_to_connect(fd);
	return fd;
}

void device_fail_heap(const char *name, int err)
{
	if (err == -EPERM)
		fail(EXIT_FAILURE, "Make one of your own with 'kheap create'.",
		     "heap '%s' belongs to another user or to a driver", name);
	if (err == -EBUSY)
		fail(EXIT_FAILURE, "End the programs that map it or hold its blocks.",
		     "heap '%s' is in use", name);
	if (err == -ENOENT || err == -EINVAL || err == -ENAMETOOLONG || err == -EBADFD)
		fail(EXIT_FAILURE, "'kheap list' shows the heaps, and 'kheap create' makes one.",
		     "there is no heap '%s'", name);
	fail(EXIT_FAILURE, NULL, "heap '%s': %s", name, strerror(-err));
}

int device_open_heap(const char *name)
{
	int fd = device_connect();
	int err = kheap_open(fd, name);

	if (err)
		device_fail_heap(name, err);
	return fd;
}

struct kheap_region_info device_region(void)
{
	struct kheap_region_info region;
	int fd = device_connect();

	must(kheap_region(fd, &region), "describe the region");
	close(fd);
	return region;
}

struct kheap_info device_info(int heap)
{
	struct kheap_info info;

	must(kheap_info(heap, &info), "describe the heap");
	return info;
}

const GArray *device_policies(void)
{
	static GArray *policies;
	struct kheap_policy_info policy;
	int fd, err;

	if (policies)
		return policies;
	fd = device_connect();
	policies = g_array_new(false, false, sizeof(policy));
	while ((err = kheap_policy(fd, policies->len, &policy)) != -ENOENT) {
		must(err, "list the policies");
		g_array_append_val(policies, policy);
	}
	close(fd);
	return policies;
}

const struct kheap_policy_info *device_policy(const char *description)
{
	const GArray *policies = device_policies();
	size_t length = strcspn(description, ",");

	for (size_t i = 0; i < policies->len; i++) {
		const struct kheap_policy_info *policy =
			&g_array_index(policies, struct kheap_policy_info, i);

		if (!g_ascii_strncasecmp(policy->name, description, length) &&
		    !policy->name[length])
			return policy;
	}
	return NULL;
}

/* The array is empty if the module has caught the heap's policy giving a wrong answer. */
GArray *device_extents(int heap)
{
	GArray *extents = g_array_new(false, false, sizeof(struct kheap_extent));
	uint64_t from = 0;
	int count;

	do {
		size_t known = extents->len;

		g_array_set_size(extents, known + WALK_CHUNK);
		count = kheap_walk(heap, &from, &g_array_index(extents, struct kheap_extent, known),
				   WALK_CHUNK);
		if (count == -EUCLEAN)
			return g_array_set_size(extents, 0);
		g_array_set_size(extents, known + must(count, "walk the heap"));
	} while (count);
	return extents;
}
