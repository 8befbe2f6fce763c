// SPDX-License-Identifier: GPL-2.0
/* Two users who can both open the device, and processes that share a heap. */
#include <fcntl.h>

#include "../heaps.h"

#define ALICE	1001
#define BOB	1002
#define WORKERS	3
#define ROUNDS	200

/* Opens the device first, which stands in for a udev rule. */
static int connected_as(uid_t user)
{
	int fd = connected();

	CHECK_EQ(setuid(user), 0);
	return fd;
}

static void alice_fills_a_heap(void *unused __attribute__((unused)))
{
	int heap = connected_as(ALICE);

	CHECK_EQ(kheap_create(heap, "alice", "buddy,size=4K", 0, NULL), 0);
	CHECK_EQ(kheap_write(heap, allocated(heap, 4096).handle, 0, "secret", 6), 0);
}

static void bob_is_kept_out(void *unused __attribute__((unused)))
{
	int heap = connected_as(BOB);

	CHECK_EQ(kheap_open(heap, "alice"), -EPERM);
	CHECK_EQ(kheap_destroy(heap, "alice"), -EPERM);
	CHECK_EQ(open("/proc/kheap/heap/alice/map", O_RDONLY), -1);
	CHECK_EQ(open("/proc/kheap/heap/alice/handles", O_RDONLY), -1);
	CHECK_EQ(open("/proc/kheap/control", O_WRONLY), -1);
	CHECK_EQ(kheap_connect(), -EACCES);
	CHECK_EQ(kheap_create(heap, NULL, "buddy,size=4K", 0, NULL), 0);
	allocated(heap, 4096);
}

static void alice_returns(void *unused __attribute__((unused)))
{
	int heap = connected_as(ALICE);

	CHECK_EQ(kheap_open(heap, "alice"), 0);
	CHECK_EQ(stats_of(heap).live_blocks, 1);
	CHECK(open("/proc/kheap/heap/alice/map", O_RDONLY) >= 0);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
}

TEST(a_heap_is_its_owners_alone)
{
	CHECK(child_passed(spawn(alice_fills_a_heap, NULL)));
	CHECK(child_passed(spawn(bob_is_kept_out, NULL)));
	CHECK(child_passed(spawn(alice_returns, NULL)));
}

static void use_shared_heap(void *shared)
{
	int heap = *(int *)shared;
	pid_t mine = getpid(), seen;

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t handle = allocated(heap, 4 + round).handle;

		CHECK_EQ(kheap_write(heap, handle, 0, &mine, sizeof(mine)), 0);
		CHECK_EQ(try_realloc(heap, handle, 300), 0);
		CHECK_EQ(kheap_read(heap, handle, 0, &seen, sizeof(seen)), 0);
		CHECK_EQ(seen, mine);
		CHECK_EQ(kheap_free(heap, handle), 0);
	}
}

TEST(processes_that_share_a_heap_never_share_a_block)
{
	int heap = private_heap("best-fit,size=64K");
	uint64_t empty = fingerprint(heap);
	pid_t workers[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		workers[i] = spawn(use_shared_heap, &heap);
	for (int i = 0; i < WORKERS; i++)
		CHECK(child_passed(workers[i]));
	CHECK_EQ(stats_of(heap).frees, WORKERS * ROUNDS);
	CHECK(fingerprint(heap) == empty);
}
