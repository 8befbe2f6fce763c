// SPDX-License-Identifier: GPL-2.0
/* A block as a dma-buf: what it gives, what it refuses, and what it keeps alive. */
#include <libkheap_frame.h>
#include <linux/dma-buf.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "importer.h"
#include "share.h"

#define SIZE		MIB
#define DESCRIPTION	"first-fit,size=1M"

static int try_map(int buffer, size_t size, int protection, int flags, off_t offset)
{
	void *base = mmap(NULL, size, protection, flags, buffer, offset);

	return base == MAP_FAILED ? -errno : munmap(base, size);
}

static void sync_buffer(int buffer, uint64_t when)
{
	struct dma_buf_sync sync = { when | DMA_BUF_SYNC_RW };

	CHECK_EQ(raw_ioctl(buffer, DMA_BUF_IOCTL_SYNC, &sync), 0);
}

static void export_between_neighbours(int heap)
{
	char *base = map_shared(heap, SIZE), *bytes;
	struct kheap_block block;
	int buffer;

	allocated(heap, 8);
	block = aligned_block(heap, 2 * PAGE, PAGE);
	allocated(heap, 8);
	memset(base, 'n', SIZE);
	memset(base + block.offset, 'b', 2 * PAGE);
	buffer = exported(heap, block.handle);
	CHECK_EQ(lseek(buffer, 0, SEEK_END), 2 * PAGE);
	bytes = map_shared(buffer, 2 * PAGE);
	sync_buffer(buffer, DMA_BUF_SYNC_START);
	CHECK(is_all(bytes, 2 * PAGE, 'b'));
	memset(bytes, 'n', 2 * PAGE);
	sync_buffer(buffer, DMA_BUF_SYNC_END);
	CHECK(is_all(base, SIZE, 'n'));

	CHECK_EQ(try_map(buffer, 2 * PAGE + 1, PROT_READ, MAP_SHARED, 0), -EINVAL);
	CHECK_EQ(try_map(buffer, PAGE, PROT_READ, MAP_SHARED, 2 * PAGE), -EINVAL);
	CHECK_EQ(try_map(buffer, PAGE, PROT_READ, MAP_PRIVATE, 0), -EINVAL);
	CHECK(mremap(bytes, 2 * PAGE, 3 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
	munmap(bytes, 2 * PAGE);
	munmap(base, SIZE);
	close(buffer);
}

TEST(it_gives_the_block_and_no_byte_of_its_neighbours)
{
	on_every_policy("size=1M", export_between_neighbours);
}

TEST(the_rest_of_its_last_page_is_cleared_once)
{
	int heap = private_heap("buddy,size=1M");
	char *base = map_shared(heap, SIZE), *last;
	struct kheap_block block = allocated(heap, 2 * PAGE + 1);
	int buffer;

	memset(base, 'o', SIZE);
	buffer = exported(heap, block.handle);
	CHECK_EQ(lseek(buffer, 0, SEEK_END), 3 * PAGE);
	last = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, buffer, 2 * PAGE);
	CHECK(last[0] == 'o' && is_all(last + 1, PAGE - 1, 0));
	last[1] = 'k';
	exported(heap, block.handle);
	CHECK_EQ(last[1], 'k');
	munmap(last, PAGE);
	munmap(base, SIZE);
}

static void check_refusal(int heap, uint64_t handle, int flags, int error, const char *reason)
{
	char why[KHEAP_WHY_MAX];

	CHECK_REFUSED(heap, kheap_export_why(heap, handle, flags, why), error);
	CHECK(strstr(why, reason));
	CHECK_EQ(stats_of(heap).pinned_blocks, 0);
}

TEST(a_refusal_has_its_reason)
{
	int heap = private_heap(DESCRIPTION), bare = made_heap(NULL, "tlsf", KHEAP_CREATE_BARE);
	uint64_t good = allocated(heap, PAGE).handle;
	struct kheap_export padded = { .handle = good, .pad = 1 };

	check_refusal(heap, allocated(heap, PAGE + 8).handle, O_RDWR, EINVAL, "shares a page");
	check_refusal(heap, allocated(heap, PAGE).handle, O_RDWR, EINVAL, "shares a page");
	check_refusal(bare, allocated(bare, PAGE).handle, O_RDWR, ENXIO, "bare");
	check_refusal(heap, good, O_ACCMODE, EINVAL, "flags");
	check_refusal(heap, good, O_RDWR | O_NONBLOCK, EINVAL, "flags");
	check_refusal(heap, 1, O_RDWR, ENOENT, strerror(ENOENT));
	CHECK_EQ(raw_ioctl(heap, KHEAP_IOC_EXPORT, &padded), -EINVAL);
	CHECK_EQ(raw_ioctl(heap, KHEAP_IOC_EXPORT, BAD_POINTER), -EFAULT);
	CHECK_EQ(kheap_free(heap, good), 0);
	check_refusal(heap, good, O_RDWR, ESTALE, strerror(ESTALE));
}

TEST(a_chain_with_a_gap_is_refused)
{
	int heap = private_heap("cluster,size=192K,granule=64K");
	uint64_t first = allocated(heap, 64 * KIB).handle;

	allocated(heap, 64 * KIB);
	CHECK_EQ(kheap_free(heap, first), 0);
	check_refusal(heap, allocated(heap, 128 * KIB).handle, O_RDWR, EOPNOTSUPP, "chain");
}

static void export_with_no_descriptor_left(void *unused)
{
	int heap = private_heap(DESCRIPTION);

	(void)unused;
	CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }));
	check_refusal(heap, allocated(heap, PAGE).handle, O_RDWR, EMFILE, strerror(EMFILE));
}

TEST(with_no_descriptor_left_nothing_changes)
{
	CHECK(child_passed(spawn(export_with_no_descriptor_left, NULL)));
}

TEST(the_flags_are_those_of_open)
{
	int heap = private_heap(DESCRIPTION);
	uint64_t handle = allocated(heap, PAGE).handle;
	int buffer = kheap_export(heap, handle, O_RDONLY);
	char *bytes = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, buffer, 0);

	CHECK_EQ(fcntl(buffer, F_GETFD), 0);
	CHECK_EQ(fcntl(exported(heap, handle), F_GETFD), FD_CLOEXEC);
	CHECK_EQ(try_map(buffer, PAGE, PROT_WRITE, MAP_SHARED, 0), -EACCES);
	CHECK(bytes != MAP_FAILED && mprotect(bytes, PAGE, PROT_WRITE) && errno == EACCES);
	munmap(bytes, PAGE);
}

static void pass_descriptor(int socket, int *fd, bool sending)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), fd, sizeof(*fd));
	CHECK_EQ(sending ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0), 0);
	memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
}

static void send_a_block(void *socket)
{
	int heap = private_heap(DESCRIPTION);
	uint64_t handle = allocated(heap, PAGE).handle;
	int buffer = exported(heap, handle);

	CHECK_EQ(kheap_write(heap, handle, 0, "sent", 5), 0);
	pass_descriptor(*(int *)socket, &buffer, true);
}

TEST(it_outlives_its_maker_and_keeps_the_heap_and_the_module)
{
	uint64_t before = region_free_bytes();
	int sockets[2], buffer = -1, pipes[2];
	char *bytes;

	skip_unless(!socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets), "this kernel has no sockets");
	CHECK(child_passed(spawn(send_a_block, &sockets[1])));
	pass_descriptor(sockets[0], &buffer, false);
	bytes = map_shared(buffer, PAGE);
	close(buffer);
	CHECK(!strcmp(bytes, "sent"));
	CHECK_EQ(region_free_bytes(), before - SIZE);
	CHECK_EQ(rmmod("kheap"), -EWOULDBLOCK);
	/* A pin would let the receiver see the next block in this place. */
	CHECK(!pipe(pipes) && vmsplice(pipes[1], &(struct iovec){ bytes, 1 }, 1, 0) < 0);
	munmap(bytes, PAGE);
	CHECK_EQ(region_free_bytes(), before);
}

TEST(the_block_stays_as_it_is_until_the_last_export_goes)
{
	int heap = made_heap("lender", DESCRIPTION, 0);
	uint64_t hole = allocated(heap, 2 * PAGE).handle, handle = allocated(heap, 2 * PAGE).handle;
	struct kheap_op op = { KHEAP_OP_REALLOC, .block = { .handle = handle, .size = PAGE } };
	int first = exported(heap, handle), second = exported(heap, handle);
	struct kheap_compaction compaction;

	CHECK_EQ(kheap_free(heap, hole), 0);
	close(first);
	CHECK_REFUSED(heap, kheap_free(heap, handle), EBUSY);
	CHECK_REFUSED(heap, try_realloc(heap, handle, PAGE), EBUSY);
	CHECK_REFUSED(heap, try_realloc(heap, handle, 3 * PAGE), EBUSY);
	CHECK(!kheap_batch(heap, &op, 1, NULL) && op.error == EBUSY);
	CHECK_EQ(op.block.cause, KHEAP_CAUSE_PINNED);
	CHECK_REFUSED(heap, kheap_unpin(heap, handle), EINVAL);
	CHECK_REFUSED(heap, kheap_destroy(heap, NULL), EBUSY);
	CHECK(!kheap_compact(heap, &compaction) && !compaction.moved_blocks);
	CHECK_EQ(try_realloc(heap, allocated(heap, 8).handle, 16), 0);

	close(second);
	CHECK_EQ(try_realloc(heap, handle, PAGE), 0);
	CHECK(!kheap_compact(heap, &compaction) && compaction.moved_blocks);
	CHECK_EQ(kheap_free(heap, handle), 0);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
}

TEST(it_is_a_root_for_each_collector)
{
	static const char *const descriptions[] = {
		DESCRIPTION ",reclaim=refcount", DESCRIPTION ",reclaim=mark-sweep",
		DESCRIPTION ",reclaim=conservative",
	};

	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++) {
		int heap = private_heap(descriptions[i]);
		uint64_t handle = allocated(heap, PAGE).handle;
		int buffer = exported(heap, handle);
		struct kheap_collection collection;

		test_context = descriptions[i];
		CHECK(!kheap_drop(heap, handle) && !kheap_collect(heap, &collection));
		CHECK_EQ(stats_of(heap).live_blocks, 1);
		close(buffer);
		CHECK_EQ(kheap_collect(heap, &collection), 0);
		CHECK_EQ(stats_of(heap).live_blocks, 0);
	}
}

TEST(a_stack_is_not_popped_below_it)
{
	int heap = private_heap("stack,size=1M");

	exported(heap, allocated(heap, PAGE).handle);
	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_RELEASE, &(struct kheap_release){}), EBUSY);
}

TEST(a_driver_gets_one_segment_and_keeps_the_block)
{
	int heap = private_heap(DESCRIPTION), buffer, importer;
	struct kheap_block block;
	struct import import;
	char seen[5];

	CHECK_EQ(insmod("tools/selftests/stress/module/" IMPORTER_NAME, ""), 0);
	allocated(heap, 8);
	block = aligned_block(heap, SIZE / 2, PAGE);
	CHECK_EQ(kheap_write(heap, block.handle, SIZE / 2 - 5, "last", 5), 0);
	buffer = exported(heap, block.handle);
	importer = import_buffer(buffer, &import);
	CHECK(importer >= 0 && import.segments == 1 && import.length == SIZE / 2);
	CHECK_EQ(import.address, physical(heap, block.handle));
	sync_buffer(buffer, DMA_BUF_SYNC_START);
	sync_buffer(buffer, DMA_BUF_SYNC_END);
	close(buffer);
	CHECK_EQ(kheap_free(heap, block.handle), -EBUSY);
	CHECK(pread(importer, seen, 5, SIZE / 2 - 5) == 5 && !strcmp(seen, "last"));
	close(importer);
	CHECK_EQ(kheap_free(heap, block.handle), 0);
	CHECK_EQ(rmmod(IMPORTER_NAME), 0);
}

TEST(it_is_charged_to_the_owner_of_the_heap)
{
	long long before;
	uint64_t handle;
	int heap, buffer;

	become(ALICE);
	heap = private_heap(DESCRIPTION);
	handle = allocated(heap, PAGE).handle;
	close(exported(heap, handle));
	before = charged("user_bookkeeping");
	buffer = exported(heap, handle);
	CHECK(charged("user_bookkeeping") > before);
	close(heap);
	CHECK_EQ(charged("user_region"), SIZE);
	close(buffer);
	CHECK_EQ(charged("user_region") + charged("user_bookkeeping") + charged("user_heaps"), 0);
}
