/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands and the script steps that work on one block have in common. */
#ifndef KHEAP_BLOCK_H
#define KHEAP_BLOCK_H

#include <glib.h>
#include <libkheap.h>

#include "refusal.h"

/* The most that one read may turn into text, where a byte can take six. */
#define READ_AS_TEXT_MAX (16 << 20)

/* Takes "best-fit", "Best Fit" or "B". Returns NULL or what is wrong, as parse_size() does. */
const char *parse_fit(const char *text, uint64_t *fit);

/* Each sets a part of @placement from a word's value, and returns as parse_size() does. */
const char *parse_within(const char *text, struct kheap_placement *placement);
const char *parse_boundary(const char *text, struct kheap_placement *placement);
const char *parse_from(const char *text, struct kheap_placement *placement);

/* The policy's name for an enum kheap_fit, or NULL for the default. */
const char *fit_name(unsigned int fit);

/* Returns at most @limit bytes, or NULL with @refusal set. */
GString *block_read(int heap, uint64_t handle, const char *name, uint64_t offset, uint64_t length,
		    uint64_t limit, struct refusal *refusal);

/* Adds "handle", "size", "offset" and "granted". */
void row_block(struct json_object *row, const struct kheap_block *block);

#endif
