// SPDX-License-Identifier: GPL-2.0
/* The region is placed around huge pages. This is in a group that runs on the stock kernel. */
#include "../share/share.h"

#define HUGE_PAGE	(2 * MIB)
#define HUGE_PAGES_MAX	64
#define REGION		(64 * MIB)

static uint64_t region_start(void)
{
	int heap = connected();
	uint64_t start;

	CHECK_EQ(kheap_open(heap, "default"), 0);
	start = physical(heap, allocated(heap, 8).handle);
	close(heap);
	return start;
}

TEST(a_huge_page_where_the_region_would_go_is_left_there)
{
	int allowed = open("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_overcommit_hugepages",
			   O_WRONLY);
	uint64_t start = region_start(), address;
	char *page;

	skip_unless(allowed >= 0, "this kernel has no huge pages");
	CHECK(dprintf(allowed, "%d", HUGE_PAGES_MAX) > 0);
	CHECK_EQ(rmmod("kheap"), 0);
	/* The pages that were freed last are among the first to be used again. */
	do {
		page = mmap(NULL, HUGE_PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_POPULATE, -1, 0);
		CHECK(page != MAP_FAILED);
		address = physical_by_pagemap(page);
	} while (address - start >= REGION);

	CHECK_EQ(insmod("kheap", ""), 0);
	CHECK_EQ(physical_by_pagemap(page), address);
	CHECK(address - region_start() >= REGION);
}
