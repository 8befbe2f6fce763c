// SPDX-License-Identifier: GPL-2.0
/* What one user can learn of another, and of the kernel. */
#include <fcntl.h>
#include <glob.h>
#include <regex.h>
#include <sys/mman.h>

#include "users.h"

TEST(a_heap_shows_its_next_owner_nothing_even_past_its_end)
{
	static const char zeroes[2 * KIB];
	size_t size, page = getpagesize();
	void *base;
	int heap;

	for (uid_t user = ALICE; user <= BOB; user++) {
		become(user);
		heap = private_heap("first-fit,size=8");
		CHECK_EQ(kheap_map(heap, &base, &size), 0);
		for (size_t at = 0; at < page; at += sizeof(zeroes))
			CHECK(!memcmp(base + at, zeroes, sizeof(zeroes)));
		memset(base, 'A', page);
		munmap(base, size);
		close(heap);
	}
}

TEST(a_handle_means_nothing_in_another_users_heap)
{
	uint64_t hers;
	int alice, bob;
	char byte;

	become(ALICE);
	alice = private_heap("tlsf,size=4K");
	hers = allocated(alice, 8).handle;
	become(BOB);
	bob = private_heap("tlsf,size=4K");
	allocated(bob, 8);
	CHECK_REFUSED(bob, kheap_read(bob, hers, 0, &byte, 1), ENOENT);
	CHECK_REFUSED(bob, kheap_free(bob, hers), ENOENT);
	CHECK_EQ(stats_of(alice).live_blocks, 1);
}

/* Returns how many of the files that match @pattern the caller can read. */
static size_t read_all(const char *pattern)
{
	size_t readable = 0;
	regex_t address;
	glob_t files;

	/* A 64-bit kernel's, in hexadecimal or in decimal. */
	CHECK_EQ(regcomp(&address, "ffff[0-9a-f]{12}|1844[0-9]{16}", REG_EXTENDED | REG_NOSUB), 0);
	CHECK_EQ(glob(pattern, 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		int fd = open(files.gl_pathv[i], O_RDONLY);
		char text[4 * KIB] = {};

		test_context = files.gl_pathv[i];
		readable += fd >= 0 && read(fd, text, sizeof(text) - 1) > 0;
		CHECK_EQ(regexec(&address, text, 0, NULL, 0), REG_NOMATCH);
	}
	test_context = NULL;
	globfree(&files);
	regfree(&address);
	return readable;
}

TEST(proc_shows_blocks_to_their_owner_and_addresses_to_nobody)
{
	struct kheap_block block = { .size = 8, .pointers = 8 };
	int heap;

	become(ALICE);
	heap = made_heap("alice", "zones,size=64K", 0);
	CHECK_EQ(kheap_alloc(heap, &block), 0);
	CHECK_EQ(kheap_link(heap, block.handle, 0, block.handle), 0);
	CHECK(read_all("/proc/kheap/heap/alice/*") >= 7);
	become(BOB);
	CHECK_EQ(read_all("/proc/kheap/heap/alice/*"), 0);
	CHECK(read_all("/proc/kheap/*") >= 5);
	become(ALICE);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
}
