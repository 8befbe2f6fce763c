// SPDX-License-Identifier: GPL-2.0
/* Parts 1 to 3: the parameter, the region, a load that fails, and /proc. */
#include <sys/stat.h>

#include "check.h"

#define ORDER_FILE "/sys/module/submission/parameters/order"

static void require_mode(const char *path, mode_t mode)
{
	struct stat status;

	require(!stat(path, &status), "there is no %s", path);
	require((status.st_mode & 0777) == mode, "%s has the mode %04o, but should have %04o", path,
		status.st_mode & 0777, mode);
}

static void require_nothing_held(const char *after)
{
	long pages = read_number(WATCH "page_bytes"), objects = read_number(WATCH "kmalloc_bytes");

	require(!pages, "%s left %ld bytes of pages unfreed", after, pages);
	require(!objects, "%s left %ld bytes from kmalloc() unfreed", after, objects);
}

void test_parameter(void)
{
	static const char *const refused[] = { "order=9", "order=64", "order=4294967295" };

	doing("With no parameter");
	require_errno("insmod", try_load(""), 0);
	/* If it could be changed, the region would be freed with the wrong order. */
	require_mode(ORDER_FILE, 0444);
	require(read_number(ORDER_FILE) == TINYHEAP_ORDER_DEFAULT, "order is not %d",
		TINYHEAP_ORDER_DEFAULT);
	unload();
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		doing("With %s", refused[i]);
		require_errno("insmod", try_load(refused[i]), EINVAL);
	}
	load(0);
}

void test_region(void)
{
	static const int orders[] = { WATCHED_ORDER, TINYHEAP_ORDER_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		long size = load(orders[i]), held = read_number(WATCH "page_bytes");

		require(held >= size && held < 2 * size,
			"the module holds %ld bytes of contiguous pages, but its region needs %ld",
			held, size);
		unload();
		require_nothing_held("rmmod");
	}
}

/* Which of the later parts the student has written so far. */
static int files_present(void)
{
	return exists(STATISTICS) + exists(DEVICE);
}

/* Returns false if init makes fewer than @nth allocations. */
static bool fail_a_load(int nth, int files)
{
	int error;

	doing("When allocation %d of the load fails", nth);
	write_number(WATCH "fail_nth", nth);
	error = try_load("");
	if (error) {
		require_errno("insmod", error, ENOMEM);
		require(!files_present(), "the load left a file behind in /proc or /dev");
		require_nothing_held("the load");
		return true;
	}
	/* The kernel does without some of the memory that it asks for on a module's behalf. */
	require(read_number(WATCH "page_bytes") && files_present() == files,
		"insmod succeeded, but the module lacks its region or one of its files");
	if (exists(STATISTICS))
		read_statistics();
	unload();
	return !read_number(WATCH "fail_nth");
}

void test_failed_load(void)
{
	int files, nth = 1;

	load(WATCHED_ORDER);
	files = files_present();
	unload();
	/* kmalloc() takes a large object straight from the page allocator. */
	write_number("/sys/kernel/debug/fail_page_alloc/min-order", 1);
	while (fail_a_load(nth, files))
		nth++;
}

void test_statistics(void)
{
	for (int order = 0; order <= 3; order += 3) {
		long size = load(order);
		struct statistics statistics = read_statistics();

		require_mode(STATISTICS, 0444);
		require_statistic("size", statistics.size, size);
		require_statistic("blocks", statistics.blocks, 0);
		require_statistic("requested", statistics.requested, 0);
		unload();
	}
}
