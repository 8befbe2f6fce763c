// SPDX-License-Identifier: GPL-2.0
/* Each limit stops its user and nobody else, and all that was charged comes back. */
#include <libkheap_frame.h>
#include <sched.h>
#include <signal.h>

#include "users.h"

#define ROUNDS_MAX 100000

static FILE *parameter(const char *name, const char *mode)
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/module/kheap/parameters/%s", name);
	file = fopen(path, mode);
	CHECK(file);
	return file;
}

static void set_limit(const char *name, const char *value)
{
	FILE *file;

	become(ROOT);
	file = parameter(name, "w");
	fprintf(file, "%s\n", value);
	CHECK_EQ(fclose(file), 0);
	become(ALICE);
}

static long long used(const char *limit)
{
	FILE *file = fopen("/proc/kheap/limits", "r");
	long long amount = -1, value;
	char line[128], name[32];

	CHECK(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%31s %*u %lld", name, &value) == 2 && !strcmp(name, limit))
			amount = value;
	fclose(file);
	CHECK(amount >= 0);
	return amount;
}

static void create_is_refused(const char *description, unsigned int flags, const char *limit)
{
	char why[KHEAP_WHY_MAX];

	CHECK_EQ(kheap_create(connected(), NULL, description, flags, why), -EDQUOT);
	CHECK(strstr(why, limit) && strstr(why, "raise it"));
}

static int bare_heap(const char *description)
{
	return made_heap(NULL, description, KHEAP_CREATE_BARE);
}

TEST(a_user_has_a_quarter_of_the_region_in_whole_pages)
{
	int last;

	become(ALICE);
	private_heap("tlsf,size=15M");
	last = private_heap("tlsf,size=1048568");
	create_is_refused("tlsf,size=8", 0, "user_region=16777216");
	bare_heap("tlsf,size=1G");
	become(BOB);
	private_heap("tlsf,size=16M");
	become(ROOT);
	private_heap("tlsf,size=17M");
	become(ALICE);
	close(last);
	private_heap("tlsf,size=1M");
}

TEST(a_heap_with_no_size_fits_a_small_limit)
{
	set_limit("user_region", "1048577");
	CHECK_EQ(stats_of(bare_heap("tlsf")).free_bytes, 8 << 20);
	CHECK_EQ(stats_of(private_heap("tlsf")).free_bytes, 1 << 20);
	set_limit("user_region", "16M");
}

/* Make a namespace as the user *@maker, and take a user's whole share under its first ID. */
static void act_under_two_ids(void *maker)
{
	become(*(uid_t *)maker);
	CHECK_EQ(unshare(CLONE_NEWUSER), 0);
	raise(SIGSTOP);
	CHECK_EQ(setuid(0), 0);
	made_heap("left", "tlsf,size=16M", 0);
	CHECK_EQ(setuid(1), 0);
	if (*(uid_t *)maker == ROOT) {
		private_heap("tlsf,size=16M");
		return;
	}
	CHECK_EQ(used("user_region"), 16 << 20);
	create_is_refused("tlsf,size=8", 0, "user_region=16777216");
}

static void in_a_namespace_of(uid_t maker)
{
	pid_t child = spawn(act_under_two_ids, &maker);
	char path[64];
	int status;
	FILE *map;

	CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	snprintf(path, sizeof(path), "/proc/%d/uid_map", child);
	map = fopen(path, "w");
	status = map && fputs("0 100000 2\n", map) >= 0 ? fclose(map) : EOF;
	kill(child, SIGCONT);
	CHECK(child_passed(child) && !status);
}

TEST(subordinate_ids_share_the_limits_of_their_user)
{
	skip_unless(!access("/proc/self/ns/user", F_OK), "this kernel has no user namespaces");
	become(ROOT);
	in_a_namespace_of(ALICE);
	become(ALICE);
	CHECK_EQ(kheap_destroy(connected(), "left"), 0);
	become(ROOT);
	in_a_namespace_of(ROOT);
	become(ALICE);
	CHECK_EQ(kheap_destroy(connected(), "left"), -EPERM);
	become(ROOT);
	CHECK_EQ(kheap_destroy(connected(), "left"), 0);
}

TEST(a_named_heap_counts_until_it_is_destroyed)
{
	set_limit("user_heaps", "2");
	close(made_heap("kept", "tlsf,size=4K", 0));
	CHECK_EQ(kheap_create(connected(), "kept", "tlsf,size=4K", 0, NULL), -EEXIST);
	bare_heap("tlsf,size=4K");
	create_is_refused("tlsf,size=4K", KHEAP_CREATE_BARE, "user_heaps=2");
	CHECK_EQ(kheap_destroy(connected(), "kept"), 0);
	CHECK_EQ(used("user_region"), 0);
	bare_heap("tlsf,size=4K");
	set_limit("user_heaps", "64");
}

TEST(blocks_are_counted_over_all_heaps)
{
	struct kheap_op op = { .code = KHEAP_OP_ALLOC, .block.size = 8 };
	uint64_t handle;
	int first, second;

	set_limit("user_blocks", "128");
	first = bare_heap("first-fit,size=1M");
	second = bare_heap("buddy,size=1M");
	for (int i = 0; i < 128; i++)
		handle = allocated(first, 8).handle;
	CHECK_REFUSED(first, try_alloc(first, 8), EDQUOT);
	CHECK_EQ(kheap_batch(second, &op, 1, NULL), 0);
	CHECK_EQ(op.error, EDQUOT);
	CHECK_EQ(kheap_free(first, handle), 0);
	allocated(first, 8);
	CHECK_EQ(kheap_destroy(first, NULL), 0);
	allocated(second, 8);
	set_limit("user_blocks", "1M");
}

TEST(a_limit_starts_a_collection)
{
	int heap;

	set_limit("user_blocks", "64");
	heap = bare_heap("tlsf,size=1M,reclaim=mark-sweep,on-failure=collect");
	for (int i = 0; i < 100; i++)
		CHECK_EQ(kheap_drop(heap, allocated(heap, 8).handle), 0);
	CHECK_EQ(stats_of(heap).collections, 1);
	set_limit("user_blocks", "1M");
}

static int add_block(int heap)
{
	return try_alloc(heap, 8);
}

static int add_pointers(int heap)
{
	return kheap_alloc(heap, &(struct kheap_block){ .size = 8, .pointers = 1000 });
}

/* The handles are there already, so only the pin takes memory. */
static int add_pin(int heap)
{
	static uint64_t handle;

	if (!handle) {
		handle = allocated(heap, 8).handle;
		for (int i = 0; i < 200; i++)
			allocated(heap, 8);
	}
	return raw_ioctl(heap, KHEAP_IOC_PIN, &(uint64_t){ handle++ });
}

static int add_procedure(int heap)
{
	return raw_ioctl(heap, KHEAP_IOC_DECLARE, &(struct kheap_procedure){ .name = "p" });
}

static int add_pointer_parameter(int heap)
{
	struct kheap_param param = { .value.kind = KHEAP_VALUE_POINTER };
	struct kheap_block block = { .size = 8 };
	int err = kheap_alloc(heap, &block);

	param.value.handle = block.handle;
	return err ?: raw_ioctl(heap, KHEAP_IOC_PARAM, &param);
}

/* The first heap keeps the account open, so that a charge left behind would show. */
static void grows_to_the_limit(const char *description, const char *limit, int (*grow)(int heap))
{
	int anchor = bare_heap("stack,size=4K"), heap, err = 0;
	long long before = used(limit);

	test_context = description;
	heap = private_heap(description);
	for (int round = 0; round < ROUNDS_MAX && !err; round++)
		err = grow(heap);
	CHECK_EQ(err, -EDQUOT);
	CHECK(used(limit) <= 64 * 1024);
	CHECK_EQ(kheap_check(heap, NULL), 0);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
	close(heap);
	CHECK_EQ(used(limit), before);
	CHECK_EQ(used("user_blocks"), 0);
	close(anchor);
}

TEST(every_kind_of_record_is_charged_and_given_back)
{
	set_limit("user_bookkeeping", "64K");
	set_limit("user_list_bookkeeping", "64K");
	grows_to_the_limit("first-fit,size=1M", "user_bookkeeping", add_block);
	grows_to_the_limit("first-fit,size=1M,index=list", "user_list_bookkeeping", add_block);
	grows_to_the_limit("tlsf,size=1M", "user_bookkeeping", add_pointers);
	grows_to_the_limit("best-fit,size=1M", "user_bookkeeping", add_pin);
	grows_to_the_limit("stack,size=1M", "user_bookkeeping", add_procedure);
	grows_to_the_limit("next-fit,size=1M", "user_bookkeeping", add_pointer_parameter);
	set_limit("user_bookkeeping", "64");
	create_is_refused("tlsf,size=1T", KHEAP_CREATE_BARE, "user_bookkeeping=64");
	set_limit("user_bookkeeping", "128M");
}

TEST(waiters_are_counted_whether_they_sleep_or_poll)
{
	struct kheap_block block = { .size = 8 };
	uint64_t ticket, spare;
	int heap;

	set_limit("user_waiters", "2");
	heap = bare_heap("first-fit,size=8");
	allocated(heap, 8);
	CHECK_EQ(kheap_alloc_ticket(heap, &block, &ticket), -EINPROGRESS);
	CHECK_EQ(kheap_alloc_ticket(heap, &block, &ticket), -EINPROGRESS);
	CHECK_EQ(kheap_alloc_ticket(heap, &block, &spare), -EDQUOT);
	CHECK_EQ(kheap_alloc_wait(heap, &block, 60000), -EDQUOT);
	CHECK_EQ(kheap_cancel(heap, ticket), 0);
	CHECK_EQ(kheap_alloc_wait(heap, &block, 1), -ETIMEDOUT);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
	CHECK_EQ(used("user_waiters"), 0);
}
