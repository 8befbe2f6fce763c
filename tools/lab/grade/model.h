/* SPDX-License-Identifier: GPL-2.0 */
/* The host's record of a heap's live blocks, and where each rule would put the next. */
#ifndef GRADE_MODEL_H
#define GRADE_MODEL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct range {
	uint64_t offset, size;
};

struct block {
	/* Its size is the bytes granted. */
	struct range range;
	uint64_t requested, align;
	bool live, pinned;
};

struct model {
	/* Alignment is that of the address, which is the base plus the offset. */
	uint64_t base, size, granule;
	/* The live struct blocks, in address order. */
	GPtrArray *blocks;
};

struct rule {
	const char *name;
	/* Completes "..., but this rule takes". */
	const char *words;
	/* The struct ranges that a request may be cut from, in address order. */
	GArray *(*holes)(const struct model *model);
	/* Is @hole better than one at a lower address? NULL if the rule allows any hole. */
	bool (*prefers)(struct range hole, struct range lower);
	bool powers_of_two;
	/* The messages for a policy whose walk() shows other holes than these. */
	const char *too_many_holes, *too_few_holes;
};

const struct rule *rule_named(const char *name);

/* Where the rule puts a block; its size is 0 if there is no room. */
struct range rule_place(const struct rule *rule, const struct model *model, uint64_t size,
			uint64_t align);

void model_add(struct model *model, struct block *block);
void model_remove(struct model *model, struct block *block);
const struct block *model_overlap(const struct model *model, struct range range);
void model_compact(struct model *model);

static inline uint64_t range_end(struct range range)
{
	return range.offset + range.size;
}

#endif
