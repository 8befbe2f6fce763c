// SPDX-License-Identifier: GPL-2.0
/* The long files of a heap, read in odd ways and at bad times. */
#include <fcntl.h>
#include <signal.h>

#include "../heaps.h"

#define BLOCKS		10000
#define FILE_MAX	((size_t)MIB)
#define FOLDER		"/proc/kheap/heap/crowd/"

/* One system call for each byte is slow, so only this much is read that way. */
#define BYTEWISE	10000

static char whole[FILE_MAX], pieces[FILE_MAX];

static int crowded_heap(unsigned int blocks)
{
	static struct kheap_op ops[BLOCKS];
	int heap;

	kheap_destroy(connected(), "crowd");
	heap = made_heap("crowd", "first-fit,size=1M", KHEAP_CREATE_BARE);
	for (unsigned int i = 0; i < blocks; i++)
		ops[i] = (struct kheap_op){ .code = KHEAP_OP_ALLOC, .block.size = 1 + i % 50 };
	CHECK_EQ(kheap_batch(heap, ops, blocks, NULL), 0);
	CHECK_EQ(stats_of(heap).live_blocks, blocks);
	return heap;
}

/* Reads the first @bytewise bytes singly, and the rest @chunk at a time. */
static size_t read_file(const char *path, char *text, size_t bytewise, size_t chunk)
{
	int fd = open(path, O_RDONLY);
	size_t length = 0;
	ssize_t count;

	CHECK(fd >= 0);
	while ((count = read(fd, text + length, length < bytewise ? 1 : chunk)) > 0) {
		length += count;
		CHECK(length + chunk < FILE_MAX);
	}
	CHECK_EQ(count, 0);
	close(fd);
	text[length] = '\0';
	return length;
}

static size_t count_lines(const char *text)
{
	size_t lines = 0;

	while (*text)
		lines += *text++ == '\n';
	return lines;
}

TEST(the_size_of_a_read_changes_no_byte)
{
	static const char * const paths[] = { FOLDER "map", FOLDER "handles" };

	crowded_heap(BLOCKS);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		test_context = paths[i];
		read_file(paths[i], whole, 0, 65536);
		read_file(paths[i], pieces, BYTEWISE, 997);
		CHECK(count_lines(whole) >= BLOCKS);
		CHECK(!strcmp(whole, pieces));
	}
}

TEST(a_reader_can_seek)
{
	size_t length;
	char tail[64];
	int fd;

	crowded_heap(1000);
	length = read_file(FOLDER "map", whole, 0, 65536);
	fd = open(FOLDER "map", O_RDONLY);
	for (off_t offset = length - sizeof(tail); offset > 0; offset /= 3) {
		CHECK_EQ(pread(fd, tail, sizeof(tail), offset), sizeof(tail));
		CHECK(!memcmp(tail, whole + offset, sizeof(tail)));
	}
}

static void churn(void *shared)
{
	int heap = *(int *)shared;
	uint64_t handles[16] = {};

	for (unsigned int i = 0; ; i++) {
		uint64_t *handle = &handles[i * 7 % ARRAY_SIZE(handles)];

		if (*handle)
			CHECK_EQ(kheap_free(heap, *handle), 0);
		*handle = allocated(heap, 1 + i % 300).handle;
	}
}

static void read_map_in_order(void *unused __attribute__((unused)))
{
	for (int round = 0; round < 3; round++) {
		long long last = -1;

		read_file(FOLDER "map", whole, 0, 501);
		CHECK(count_lines(whole) >= 1000);
		for (char *line = strchr(whole, '\n') + 1; *line; line = strchr(line, '\n') + 1) {
			CHECK(atoll(line) > last);
			last = atoll(line);
		}
	}
}

TEST(two_readers_under_churn_see_rising_offsets)
{
	int heap = crowded_heap(1000);
	pid_t writer = spawn(churn, &heap);
	pid_t first = spawn(read_map_in_order, NULL), second = spawn(read_map_in_order, NULL);
	int passed = child_passed(first) + child_passed(second), status;

	kill(writer, SIGKILL);
	waitpid(writer, &status, 0);
	CHECK_EQ(passed, 2);
	CHECK(WIFSIGNALED(status));
	CHECK_EQ(kheap_check(heap, NULL), 0);
}

TEST(a_heap_can_be_destroyed_under_its_reader)
{
	int heap = crowded_heap(1000), fd = open(FOLDER "map", O_RDONLY);

	CHECK_EQ(read(fd, whole, 100), 100);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
	CHECK_EQ(read(fd, whole, FILE_MAX), -1);
	CHECK_EQ(access(FOLDER, F_OK), -1);
}
