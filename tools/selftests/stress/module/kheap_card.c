// SPDX-License-Identifier: GPL-2.0
/*
 * A driver to record and advise. It takes some blocks at probe, and makes the same seeded
 * requests at each write to its parameter "work". "refused" counts those that failed.
 */
#include <linux/err.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/sizes.h>
#include <kheap/kheap.h>

#define FIRMWARE_OFFSET	(3 * SZ_1M + SZ_64K)
#define LIVE_MAX	48

static char *description = "first-fit,granule=4K";
module_param(description, charp, 0);
MODULE_PARM_DESC(description, "of the heap");

static struct kheap_range range = { .size = SZ_1G };
module_param_named(base, range.base, ullong, 0);
MODULE_PARM_DESC(base, "of the range");

static bool small;
module_param(small, bool, 0);
MODULE_PARM_DESC(small, "ask for a few small sizes, and not for aligned buffers");

static unsigned int refused;
module_param(refused, uint, 0400);
MODULE_PARM_DESC(refused, "how many requests have failed");

struct buffer {
	u64 address;
	bool live;
};

static struct kheap *heap;
static struct buffer firmware, ring, frame;

static void note(struct buffer *buffer, int err)
{
	buffer->live = !err;
	refused += !!err;
}

static void take(struct buffer *buffer, u64 size, u64 align)
{
	note(buffer, kheap_alloc_aligned(heap, size, align, GFP_KERNEL, &buffer->address));
}

static void give_back(struct buffer *buffer)
{
	if (buffer->live)
		kheap_free(heap, buffer->address);
	buffer->live = false;
}

static void take_any(struct buffer *buffer, u32 random)
{
	static const u64 alignments[] = { 0, 0, SZ_64K, SZ_2M };
	u64 align = alignments[random % ARRAY_SIZE(alignments)];
	u64 size = (random >> 8) % SZ_1M + 2;

	if (small) {
		take(buffer, 64 << random % 3, 0);
		return;
	}
	take(buffer, size, align);
	if (buffer->live && size % 8 == 0)
		refused += !!kheap_realloc(heap, size / 2, align, GFP_KERNEL, &buffer->address);
}

static int work(const char *text, const struct kernel_param *unused)
{
	struct buffer buffers[LIVE_MAX] = {};
	struct rnd_state state;
	unsigned int requests;
	int err = heap ? kstrtouint(text, 0, &requests) : -ENODEV;

	if (err)
		return err;
	prandom_seed_state(&state, 1);
	while (requests--) {
		struct buffer *buffer = &buffers[prandom_u32_state(&state) % LIVE_MAX];

		give_back(buffer);
		take_any(buffer, prandom_u32_state(&state));
		cond_resched();
	}
	for (unsigned int i = 0; i < LIVE_MAX; i++)
		give_back(&buffers[i]);
	return 0;
}

static const struct kernel_param_ops work_ops = { .set = work };
module_param_cb(work, &work_ops, NULL, 0200);
MODULE_PARM_DESC(work, "make this many requests");

static int __init card_init(void)
{
	struct kheap *made = kheap_create_range("card", description, &range, 0);

	if (IS_ERR(made))
		return PTR_ERR(made);
	heap = made;
	if (small)
		return 0;
	firmware.address = range.base + FIRMWARE_OFFSET;
	note(&firmware, kheap_reserve(heap, firmware.address, SZ_64K));
	take(&frame, SZ_256M, 0);
	take(&ring, SZ_16K, SZ_2M);
	return 0;
}
module_init(card_init);

static void __exit card_exit(void)
{
	give_back(&ring);
	give_back(&frame);
	give_back(&firmware);
	kheap_destroy(heap);
}
module_exit(card_exit);

MODULE_DESCRIPTION("A driver whose calls kheap's tests record");
MODULE_LICENSE("GPL");
