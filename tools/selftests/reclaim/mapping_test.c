// SPDX-License-Identifier: GPL-2.0
/* What a program that maps its heap relies on: pins, poison and the conservative collector. */
#include <libkheap_reclaim.h>
#include <pthread.h>
#include <sys/mman.h>

#include "../heaps.h"

#define CONSERVATIVE "first-fit,size=64K,reclaim=conservative"

static char *mapped(int heap, size_t *size)
{
	void *base;

	CHECK_EQ(kheap_map(heap, &base, size), 0);
	return base;
}

static uint64_t moved_blocks(int heap)
{
	struct kheap_compaction result;

	CHECK_EQ(kheap_compact(heap, &result), 0);
	return result.moved_blocks;
}

TEST(a_pin_belongs_to_its_file_and_dies_with_it)
{
	int heap = made_heap("pins", "tlsf,size=4K", 0), other = connected();
	uint64_t low = allocated(heap, 64).handle;
	struct kheap_block block = allocated(heap, 64);

	CHECK_EQ(kheap_open(other, "pins"), 0);
	CHECK_EQ(kheap_pin(other, block.handle, NULL), 0);
	CHECK_EQ(kheap_pin(other, block.handle, &block), 0);
	CHECK_EQ(kheap_free(heap, low), 0);
	CHECK_REFUSED(heap, kheap_unpin(heap, block.handle), EINVAL);
	CHECK_REFUSED(heap, kheap_free(heap, block.handle), EBUSY);
	CHECK_REFUSED(heap, kheap_pin(other, low, NULL), ESTALE);
	CHECK_EQ(moved_blocks(heap), 0);
	close(other);
	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_COMPACT, BAD_POINTER), EFAULT);
	CHECK_EQ(moved_blocks(heap), 1);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
}

TEST(a_pin_past_the_limit_is_not_the_files)
{
	int heap = made_heap("pins", "tlsf,size=4K", 0), other = connected();
	uint64_t handle = allocated(heap, 64).handle;

	CHECK_EQ(kheap_open(other, "pins"), 0);
	for (int i = 0; i < UINT16_MAX; i++)
		CHECK_EQ(kheap_pin(heap, handle, NULL), 0);
	CHECK_EQ(kheap_pin(other, handle, NULL), -EOVERFLOW);
	CHECK_EQ(kheap_unpin(other, handle), -EINVAL);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
}

static void write_to_freed_space(int heap)
{
	struct kheap_block block = allocated(heap, 64);
	char why[KHEAP_WHY_MAX];
	size_t size;
	char *base = mapped(heap, &size);

	memset(base + block.offset, 1, block.size);
	CHECK_EQ(try_realloc(heap, block.handle, 1000), 0);
	CHECK_EQ(try_realloc(heap, block.handle, 64), 0);
	CHECK_EQ(kheap_free(heap, block.handle), 0);
	CHECK_EQ(kheap_check(heap, NULL), 0);
	base[block.offset + 5] = 123;
	munmap(base, size);
	/* The space is reused before anyone looks. */
	allocated(heap, size);
	CHECK_EQ(stats_of(heap).poison_faults, 1);
	CHECK_EQ(kheap_check(heap, why), -EUCLEAN);
	CHECK(strstr(why, "offset 5 became 0x7b"));
}

TEST(poison_locates_a_write_to_freed_space)
{
	write_to_freed_space(private_heap("first-fit,size=4K,poison=on"));
	write_to_freed_space(private_heap("buddy,size=4K,poison"));
}

static void be_refused(void *heap)
{
	struct kheap_block block = { .size = 8, .flags = KHEAP_BLOCK_UNROOTED };
	struct kheap_collection result;

	CHECK_EQ(kheap_collect(*(int *)heap, &result), -EPERM);
	CHECK_EQ(kheap_set_roots(*(int *)heap, &result, sizeof(result), 0), -EPERM);
	CHECK_EQ(kheap_alloc(*(int *)heap, &block), -EPERM);
}

TEST(a_conservative_heap_has_one_address_and_one_mutator)
{
	int heap = private_heap(CONSERVATIVE);
	size_t size;
	char *base = mapped(heap, &size);
	void *elsewhere = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *second;

	CHECK_EQ(kheap_map(heap, &second, &size), -EBUSY);
	CHECK(mremap(base, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere) == MAP_FAILED);
	CHECK(child_passed(spawn(be_refused, &heap)));
	munmap(base, size);
	CHECK(mapped(heap, &size) == base);
	munmap(base, size);
}

static void map_and_unmap(void *heap)
{
	size_t size;
	char *base = mapped(*(int *)heap, &size);

	munmap(base, size);
}

static void *map_in_thread(void *heap)
{
	size_t size;
	void *base;

	return kheap_map(*(int *)heap, &base, &size) || munmap(base, size) ? heap : NULL;
}

static void map_and_exec(void *heap)
{
	map_and_unmap(heap);
	execlp("sh", "sh", "-c", "kill -STOP $$", NULL);
}

TEST(a_mutator_ends_with_its_thread_or_its_program)
{
	int heap = private_heap(CONSERVATIVE);
	void *refused;
	pid_t child;

	for (int i = 0; i < 50; i++) {
		pthread_t thread;

		CHECK_EQ(pthread_create(&thread, NULL, map_in_thread, &heap), 0);
		CHECK_EQ(pthread_join(thread, &refused), 0);
		CHECK(!refused);
	}
	/* The first child is left a zombie, and the second runs another program. */
	child = spawn(map_and_unmap, &heap);
	CHECK_EQ(waitid(P_PID, child, NULL, WEXITED | WNOWAIT), 0);
	CHECK(!map_in_thread(&heap));
	CHECK(child_passed(child));

	heap = private_heap(CONSERVATIVE);
	child = spawn(map_and_exec, &heap);
	CHECK_EQ(waitid(P_PID, child, NULL, WSTOPPED), 0);
	refused = map_in_thread(&heap);
	kill(child, SIGCONT);
	CHECK(child_passed(child) && !refused);
}

TEST(roots_that_cannot_be_read_free_nothing)
{
	int heap = private_heap(CONSERVATIVE);
	struct kheap_collection result;
	size_t size;
	char *base = mapped(heap, &size);

	CHECK_EQ(kheap_drop(heap, allocated(heap, 8).handle), 0);
	CHECK_EQ(kheap_set_roots(heap, BAD_POINTER, 64, 0), 0);
	CHECK_REFUSED(heap, kheap_collect(heap, &result), EFAULT);
	CHECK_EQ(kheap_set_roots(heap, BAD_POINTER, 0, 0), 0);
	CHECK_EQ(kheap_set_roots(heap, BAD_POINTER, 0, 0), -ENOENT);
	for (int i = 0; i < KHEAP_RANGES_MAX; i++)
		CHECK_EQ(kheap_set_roots(heap, base + i, 8, 0), 0);
	CHECK_EQ(kheap_set_roots(heap, &size, sizeof(size), 0), -ENOBUFS);
	munmap(base, size);
}

/* Each of these calls needs a collection, for which it must first read the roots. */
TEST(a_batch_and_a_ticket_collect_with_the_mutators_roots)
{
	int heap = private_heap(CONSERVATIVE ",on-failure=collect");
	struct kheap_op ops[] = {
		{ KHEAP_OP_ALLOC, .block.size = 8 },
		{ KHEAP_OP_ALLOC, .block.size = 30 * KIB },
	};
	struct kheap_block kept = allocated(heap, 20 * KIB);
	static char *root;
	struct kheap_wait wait;
	uint64_t ticket;
	size_t size;
	char *base = mapped(heap, &size);

	root = base + kept.offset + 9;
	CHECK_EQ(kheap_set_roots(heap, &root, sizeof(root), 0), 0);
	CHECK_EQ(kheap_drop(heap, kept.handle), 0);
	allocated(heap, 8);
	CHECK_EQ(kheap_drop(heap, allocated(heap, 30 * KIB).handle), 0);
	CHECK_EQ(kheap_batch(heap, ops, ARRAY_SIZE(ops), NULL), 0);
	CHECK(!ops[0].error && !ops[1].error);
	CHECK_EQ(stats_of(heap).allocs, 5);

	CHECK_EQ(kheap_alloc_ticket(heap, &(struct kheap_block){ .size = 30 * KIB }, &ticket),
		 -EINPROGRESS);
	CHECK_EQ(kheap_drop(heap, ops[1].block.handle), 0);
	CHECK_EQ(kheap_claim(heap, &wait), 0);
	CHECK_EQ(wait.block.offset, ops[1].block.offset);
	CHECK_EQ(kheap_locate(heap, kept.handle, &kept), 0);
	CHECK_EQ(stats_of(heap).failures[KHEAP_CAUSE_INVALID], 0);
	munmap(base, size);
}

static struct kheap_gc gc;
/* Not static, so that it must stay in memory. */
void **global_list;

static void __attribute__((noinline)) *new_list(int length)
{
	void **head = NULL;

	while (length--) {
		void **node = kheap_gc_malloc(&gc, sizeof(*node));

		CHECK(node);
		*node = head;
		head = node;
	}
	return head;
}

static int length_of(void **list)
{
	int length = 0;

	for (; list; list = *list)
		length++;
	return length;
}

__attribute__((noinline))
static char *end_of_new_text(size_t length)
{
	char *text = kheap_gc_malloc(&gc, length);

	CHECK(text);
	return (char *)memset(text, 'x', length) + length;
}

TEST(a_pointer_one_past_the_end_keeps_an_object)
{
	int heap = private_heap(CONSERVATIVE);
	char *ends[32];

	CHECK_EQ(kheap_gc_init(&gc, heap), 0);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		ends[i] = end_of_new_text(i + 1);
	CHECK_EQ(freed_blocks(heap), 0);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		CHECK_EQ(ends[i][-1], 'x');
	munmap((void *)~gc.hidden_base, 64 * KIB);
}

/* A stray word may keep a little garbage, but the heap could not hold a tenth of it all. */
TEST(locals_and_globals_survive_collections_on_exhaustion)
{
	int heap = private_heap("tlsf,size=1K,reclaim=conservative,on-failure=collect");
	void **local_list;

	CHECK_EQ(kheap_gc_init(&gc, heap), 0);
	global_list = new_list(10);
	local_list = new_list(10);
	for (int i = 0; i < 400; i++)
		CHECK_EQ(length_of(new_list(4)), 4);
	freed_blocks(heap);
	CHECK_EQ(length_of(global_list), 10);
	CHECK_EQ(length_of(local_list), 10);
	CHECK(stats_of(heap).collections > 10);
	munmap((void *)~gc.hidden_base, KIB);
}

TEST(a_thread_local_pointer_keeps_its_block)
{
	static __thread void *blocks[32];
	struct kheap_gc gc;

	CHECK_EQ(kheap_gc_init(&gc, private_heap(CONSERVATIVE)), 0);
	for (size_t i = 0; i < sizeof(blocks) / sizeof(*blocks); i++)
		blocks[i] = kheap_gc_malloc(&gc, 16);
	CHECK_EQ(freed_blocks(gc.fd), 0);
	explicit_bzero(blocks, sizeof(blocks));
	CHECK(freed_blocks(gc.fd) > 0);
	munmap((void *)~gc.hidden_base, 64 * KIB);
}
