// SPDX-License-Identifier: GPL-2.0
/* Too slow for `make test`: many loads, starved loads, fragmented memory, and a full table. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "faults.h"

#define LOADS		100
#define HEAPS_MAX	32767
/* The rest of the kernel moves the count of free memory by less than this. */
#define DRIFT		(24 * MIB)
#define STARVE_NTH	"/sys/module/kheap_starve/parameters/nth"

static int load_module(const char *file, const char *parameters)
{
	char path[256];
	int fd, err;

	snprintf(path, sizeof(path), "%s/%s", getenv("KHEAP_MODULES"), file);
	fd = open(path, O_RDONLY);
	err = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return err;
}

static int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

static void check_nothing_is_left(void)
{
	CHECK(access("/proc/kheap", F_OK) && access("/sys/module/kheap", F_OK));
	CHECK(access("/sys/class/misc/kheap", F_OK));
}

/* Pages on the per-CPU lists are free too. Slabs are left to kmemleak. */
static long long free_memory(void)
{
	long long pages = 0, count;
	char line[256];
	FILE *zones;

	zones = fopen("/proc/zoneinfo", "r");
	CHECK(zones);
	while (fgets(line, sizeof(line), zones))
		if (sscanf(line, " pages free %lld", &count) == 1 ||
		    sscanf(line, " count: %lld", &count) == 1 ||
		    sscanf(line, " nr_slab_%*s %lld", &count) == 1)
			pages += count;
	fclose(zones);
	return pages * getpagesize();
}

static void use_whenever_loaded(void *unused __attribute__((unused)))
{
	for (char text[256];; usleep(30000)) {
		int heap = kheap_connect(), map = open("/proc/kheap/heap/default/map", O_RDONLY);

		if (heap >= 0 && !kheap_create(heap, "left", "tlsf,size=4K", 0, NULL))
			allocated(heap, 8);
		close(heap);
		usleep(10000);
		CHECK(map < 0 || read(map, text, sizeof(text)) > 0 || errno == EIO);
		close(map);
	}
}

TEST(loads_and_unloads_under_a_user_give_every_page_back)
{
	pid_t user = spawn(use_whenever_loaded, NULL);
	long long before = free_memory();
	int status, err;

	for (int i = 0; i < LOADS; i++) {
		CHECK_EQ(load_module("kheap.ko", "size=16M"), 0);
		usleep(40000);
		while ((err = unload_module("kheap")) == -EWOULDBLOCK)
			usleep(1000);
		CHECK_EQ(err, 0);
	}
	kill(user, SIGKILL);
	CHECK(waitpid(user, &status, 0) == user && status == SIGKILL);
	check_nothing_is_left();
	printf("# %d loads of 16 MiB: free memory fell by %lld KiB\n", LOADS,
	       (before - free_memory()) / 1024);
	CHECK(before - free_memory() < (long long)DRIFT);
}

TEST(each_allocation_in_a_load_may_fail)
{
	int nth = 0, refusals = 0, left;

	allow_faults();
	CHECK_EQ(load_module("tools/selftests/stress/module/kheap_starve.ko", ""), 0);
	left = open(STARVE_NTH, O_RDONLY);
	do {
		int err;

		write_number(STARVE_NTH, ++nth);
		err = load_module("kheap.ko", "size=4M");
		refusals += !!err;
		if (!err)
			CHECK_EQ(unload_module("kheap"), 0);
		check_nothing_is_left();
	} while (!read_number(left));
	printf("# %d allocations failed in turn, and %d loads were refused\n", nth - 1, refusals);
	CHECK(refusals > 10);
	CHECK_EQ(unload_module("kheap_starve"), 0);
}

/* Fill most of memory, and give back every other MiB. With @pin, a pipe holds what stays. */
static void *fragment(size_t size, bool pin)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	int ends[2] = {};

	CHECK(memory != MAP_FAILED);
	if (pin) {
		CHECK_EQ(pipe(ends), 0);
		CHECK(fcntl(ends[1], F_SETPIPE_SZ, size / MIB * getpagesize()) > 0);
	}
	for (size_t at = 0; at < size; at += 2 * MIB) {
		if (pin)
			CHECK_EQ(vmsplice(ends[1], &(struct iovec){ memory + at, 1 }, 1, 0), 1);
		madvise(memory + at + MIB, MIB, MADV_DONTNEED);
	}
	return memory;
}

static bool was_logged(int log, const char *words)
{
	char record[1024];
	ssize_t length;

	while ((length = read(log, record, sizeof(record))) > 0)
		if (memmem(record, length, words, strlen(words)))
			return true;
	return false;
}

TEST(a_load_moves_pages_aside_or_says_why_not)
{
	size_t size = (sysconf(_SC_AVPHYS_PAGES) * getpagesize() - 96 * MIB) & -(2 * MIB);
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	void *memory = fragment(size, false);

	CHECK_EQ(load_module("kheap.ko", "size=192M"), 0);
	CHECK_EQ(unload_module("kheap"), 0);
	munmap(memory, size);

	memory = fragment(size, true);
	lseek(log, 0, SEEK_END);
	CHECK_EQ(load_module("kheap.ko", "size=192M"), -ENOMEM);
	CHECK(was_logged(log, "contiguous bytes: ask for a smaller size="));
	check_nothing_is_left();
	munmap(memory, size);
}

TEST(the_table_of_heaps_has_an_end)
{
	struct rlimit files = { 2 * HEAPS_MAX, 2 * HEAPS_MAX };

	CHECK_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
	CHECK_EQ(load_module("kheap.ko", "policy=none"), 0);
	for (int i = 0; i < HEAPS_MAX; i++)
		made_heap(NULL, "stack,size=8", KHEAP_CREATE_BARE);
	CHECK_EQ(kheap_create(connected(), NULL, "stack", KHEAP_CREATE_BARE, NULL), -EMFILE);
	closefrom(STDERR_FILENO + 1);
	CHECK_EQ(unload_module("kheap"), 0);
}
