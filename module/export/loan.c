// SPDX-License-Identifier: GPL-2.0
/*
 * The heap's side of an export. A loan is a pin that no file can drop, so the block is not
 * freed, moved or collected. It also counts in heap->loans, so the block is not resized and the
 * heap is not destroyed.
 */
#include <linux/io.h>
#include <linux/mm.h>

#include "heap/physical.h"
#include "reclaim/reclaim.h"
#include "export.h"

/* Roughly what a dma-buf takes, with its file and inode and an entry in heap->loans. */
#define LOAN_BYTES SZ_2K
/* A scatterlist's segment has a length of 32 bits. */
#define LOAN_SIZE_MAX (SZ_4G - PAGE_SIZE)

static int find_pages(struct kheap_loan *loan, struct kheap_block *block, struct kheap_why *why)
{
	int err = kheap_handle_physical(loan->heap, block, &loan->phys);

	if (err == -ENXIO)
		return kheap_refuse(why, err, "a bare heap has no bytes to export");
	if (err == -EOPNOTSUPP)
		return kheap_refuse(why, err, "the block is a chain of pieces that do not touch");
	if (err)
		return err;
	loan->size = PAGE_ALIGN(block->size);
	if (!PAGE_ALIGNED(block->offset) || loan->size > block->granted)
		return kheap_refuse(why, -EINVAL,
				    "the block shares a page with its neighbours: make its size and its alignment multiples of %lu",
				    PAGE_SIZE);
	if (loan->size > LOAN_SIZE_MAX)
		return kheap_refuse(why, -EFBIG, "a device takes less than 4G in one segment");
	return 0;
}

static unsigned long loans_of(const struct kheap_loan *loan)
{
	return xa_to_value(xa_load(&loan->heap->loans, kheap_handle_index(loan->handle)));
}

/* Only a block's first loan needs memory. */
static int set_loans(const struct kheap_loan *loan, unsigned long loans)
{
	return xa_err(xa_store(&loan->heap->loans, kheap_handle_index(loan->handle),
			       loans ? xa_mk_value(loans) : NULL, loan->heap->gfp));
}

static int pin(const struct kheap_loan *loan)
{
	unsigned long loans = loans_of(loan);
	int err = set_loans(loan, loans + 1);

	err = err ?: kheap_reclaim_pin(loan->heap, loan->handle);
	if (err)
		set_loans(loan, loans);
	return err;
}

static int begin(struct kheap_loan *loan, struct kheap_why *why)
{
	struct kheap_block block = { .handle = loan->handle };
	struct kheap *heap = loan->heap;
	int err = find_pages(loan, &block, why);

	if (err)
		return err;
	if (!kheap_charge(heap, LOAN_BYTES))
		return -ENOMEM;
	err = pin(loan);
	if (err) {
		kheap_uncharge(heap, LOAN_BYTES);
		return err;
	}
	/* The rest of the last page may hold an earlier block's bytes, which no write can reach. */
	if (loans_of(loan) == 1)
		memset(phys_to_virt(loan->phys + block.size), 0, loan->size - block.size);
	kref_get(&heap->ref);
	return 0;
}

/* The caller has set the loan's heap and handle, and this sets the rest. */
int kheap_loan_begin(struct kheap_loan *loan, struct kheap_why *why)
{
	return kheap_call(loan->heap, begin(loan, why));
}

/* This cannot fail, so it takes the mutex even if the caller is being killed. */
void kheap_loan_end(struct kheap_loan *loan)
{
	struct kheap *heap = loan->heap;
	bool abandoned;

	mutex_lock(&heap->mutex);
	set_loans(loan, loans_of(loan) - 1);
	kheap_uncharge(heap, LOAN_BYTES);
	kheap_reclaim_unpin(heap, loan->handle);
	abandoned = heap->abandoned;
	mutex_unlock(&heap->mutex);
	if (abandoned)
		kheap_heap_destroy(heap);
	kheap_put(heap);
}
