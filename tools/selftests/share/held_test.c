// SPDX-License-Identifier: GPL-2.0
/* A pin outlives its mapping, its heap and even the module, and never sees another heap's bytes. */
#include "share.h"

/* A user's whole allowance, when the region is four times as large. */
#define SIZE		MIB
#define DESCRIPTION	"first-fit,size=1M"
#define PARAMETERS	"size=4M policy=none"

static struct ring ring;
static int pipes[2];

struct holder {
	void (*hold)(char *page);
	/* Leaves the held page's bytes in the pipe. */
	void (*show)(void);
	void (*let_go)(void);
};

static void hold_in_pipe(char *page)
{
	CHECK_EQ(vmsplice(pipes[1], &(struct iovec){ page, PAGE }, 1, 0), PAGE);
}

static void nothing(void)
{
}

static void hold_in_ring(char *page)
{
	CHECK_EQ(ring_pin(&ring, page, PAGE), 0);
}

/* A ring can also write to the page. */
static void show_from_ring(void)
{
	CHECK_EQ(ring_transfer(&ring, IORING_OP_WRITE_FIXED, pipes[1], PAGE), PAGE);
	CHECK_EQ(ring_transfer(&ring, IORING_OP_READ_FIXED, open("/dev/zero", O_RDONLY), PAGE),
		 PAGE);
}

static void unpin(void)
{
	ring_unpin(&ring);
}

static const struct holder by_pipe = { hold_in_pipe, nothing, nothing };
static const struct holder by_ring = { hold_in_ring, show_from_ring, unpin };

static void reload(void)
{
	become(ROOT);
	CHECK_EQ(rmmod("kheap"), 0);
	CHECK_EQ(insmod("kheap", PARAMETERS), 0);
}

/* Alice is left with nothing but a pin on the last page of a heap that is gone. */
static void hold_and_destroy(const struct holder *holder)
{
	char *base;
	int heap;

	become(ROOT);
	if (region_free_bytes() != 4 * SIZE)
		reload();
	become(ALICE);
	heap = made_heap("held", DESCRIPTION, 0);
	base = map_shared(heap, SIZE);
	memset(base, 'a', SIZE);
	CHECK(!pipe(pipes));
	holder->hold(base + SIZE - PAGE);
	munmap(base, SIZE);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
	close(heap);
}

/* Other users fill all the free space. Neither they nor the holder may see the other's bytes. */
static void fill_the_rest_and_let_go(const struct holder *holder, int heaps)
{
	char *bases[4], seen[PAGE];

	for (int i = 0; i < heaps; i++) {
		become(BOB + i);
		bases[i] = map_shared(private_heap(DESCRIPTION), SIZE);
		CHECK(is_all(bases[i], SIZE, 0));
		memset(bases[i], 'b', SIZE);
	}
	become(ROOT);
	CHECK_EQ(kheap_create(connected(), NULL, "tlsf,size=8", 0, NULL), -ENOSPC);
	holder->show();
	CHECK_EQ(read(pipes[0], seen, PAGE), PAGE);
	CHECK(is_all(seen, PAGE, 'a'));
	holder->let_go();
	for (int i = 0; i < heaps; i++) {
		CHECK(is_all(bases[i], SIZE, 'b'));
		munmap(bases[i], SIZE);
	}
}

static void hold_across_destroy(const struct holder *holder)
{
	hold_and_destroy(holder);
	CHECK_EQ(charged("user_region"), SIZE);
	CHECK_EQ(kheap_create(connected(), NULL, "tlsf,size=8", 0, NULL), -EDQUOT);
	fill_the_rest_and_let_go(holder, 3);

	become(ALICE);
	CHECK_EQ(charged("user_region"), 0);
	private_heap(DESCRIPTION);
}

static void hold_across_rmmod(const struct holder *holder)
{
	hold_and_destroy(holder);
	reload();
	fill_the_rest_and_let_go(holder, 4);
}

static void need_rings(void)
{
	int heap;
	char *base;

	become(ROOT);
	heap = private_heap(DESCRIPTION);
	base = map_shared(heap, PAGE);
	pin_or_skip(&ring, base, PAGE);
	ring_unpin(&ring);
	munmap(base, PAGE);
	close(heap);
}

TEST(a_pipe_holds_a_page_across_destroy)
{
	hold_across_destroy(&by_pipe);
}

TEST(a_ring_holds_a_page_across_destroy)
{
	need_rings();
	hold_across_destroy(&by_ring);
}

TEST(a_pipe_holds_a_page_across_rmmod)
{
	hold_across_rmmod(&by_pipe);
}

TEST(a_ring_holds_a_page_across_rmmod)
{
	need_rings();
	hold_across_rmmod(&by_ring);
}

TEST(whoever_next_takes_or_counts_space_finds_the_pages_that_were_let_go)
{
	int heap;

	hold_and_destroy(&by_pipe);
	CHECK_EQ(region_free_bytes(), 3 * SIZE);
	CHECK(!close(pipes[0]) && !close(pipes[1]));
	CHECK_EQ(region_free_bytes(), 4 * SIZE);

	hold_and_destroy(&by_pipe);
	CHECK(!close(pipes[0]) && !close(pipes[1]));
	heap = private_heap(DESCRIPTION);
	CHECK_EQ(charged("user_region"), SIZE);
	close(heap);
}
