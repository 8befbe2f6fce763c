// SPDX-License-Identifier: GPL-2.0
/* An open file's share of a heap: its pins and its tickets. A pinned block keeps its index. */
#include "queue.h"

void kheap_client_init(struct kheap_client *client)
{
	xa_init_flags(&client->pins, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&client->waiting);
	INIT_LIST_HEAD(&client->finished);
	init_waitqueue_head(&client->poll);
	INIT_LIST_HEAD(&client->restarts);
	INIT_DELAYED_WORK(&client->expiry, kheap_restarts_expire);
}

static unsigned long pins_on(struct kheap_client *client, u32 index)
{
	return xa_to_value(xa_load(&client->pins, index));
}

/* Only a block's first pin needs memory. */
static int set_pins(struct kheap *heap, struct kheap_client *client, u32 index, unsigned long pins)
{
	bool first = !pins_on(client, index);
	int err;

	if (first && !kheap_charge(heap, KHEAP_XA_ENTRY_BYTES))
		return -ENOMEM;
	err = xa_err(xa_store(&client->pins, index, pins ? xa_mk_value(pins) : NULL, GFP_KERNEL));
	if (err || !pins)
		kheap_uncharge(heap, KHEAP_XA_ENTRY_BYTES);
	return err;
}

/* Finding the block makes the heap a managed one, which kheap_client_release() relies on. */
int kheap_client_pin(struct kheap *heap, struct kheap_client *client, u64 handle)
{
	u32 index;
	int err = kheap_reclaim_find(heap, handle, &index);

	err = err ?: set_pins(heap, client, index, pins_on(client, index) + 1);
	if (err)
		return err;
	err = kheap_reclaim_pin(heap, handle);
	if (err)
		set_pins(heap, client, index, pins_on(client, index) - 1);
	return err;
}

int kheap_client_unpin(struct kheap *heap, struct kheap_client *client, u64 handle)
{
	u32 index;
	int err = kheap_reclaim_find(heap, handle, &index);

	if (err || !pins_on(client, index))
		return err ?: -EINVAL;
	set_pins(heap, client, index, pins_on(client, index) - 1);
	return kheap_reclaim_unpin(heap, handle);
}

static void release_pins(struct kheap *heap, struct kheap_client *client)
{
	unsigned long index;
	void *pins;

	xa_for_each(&client->pins, index, pins) {
		if (!heap->dead)
			kheap_drop_pins(heap, index, xa_to_value(pins));
		kheap_uncharge(heap, KHEAP_XA_ENTRY_BYTES);
		cond_resched();
	}
}

void kheap_client_release(struct kheap *heap, struct kheap_client *client)
{
	cancel_delayed_work_sync(&client->expiry);
	if (!client->tickets && xa_empty(&client->pins) && list_empty(&client->restarts))
		return;
	mutex_lock(&heap->mutex);
	kheap_tickets_release(heap, client);
	kheap_restarts_release(heap, client);
	release_pins(heap, client);
	if (!heap->dead)
		kheap_queue_serve(heap);
	mutex_unlock(&heap->mutex);
	xa_destroy(&client->pins);
}
