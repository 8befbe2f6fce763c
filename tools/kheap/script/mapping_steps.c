// SPDX-License-Identifier: GPL-2.0
/* `store` and `poke`, which treat the heap as a C program does: as mapped memory. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "common/size.h"
#include "step.h"

/* The same on every run, so that a script can write an integer that looks like an address. */
#define MAPPING_ADDRESS ((void *)0x10000000)

struct mapping {
	char *base;
	size_t size;
};

static void unmap(void *data)
{
	struct mapping *mapping = data;

	munmap(mapping->base, mapping->size);
	g_free(mapping);
}

/* The heap's address. NULL if the step has been refused. */
static char *mapped_heap(struct step *step)
{
	struct script *script = step->script;
	struct mapping *mapping = g_datalist_get_data(&script->data, "mapping");
	void *base;

	if (mapping)
		return mapping->base;
	base = mmap(MAPPING_ADDRESS, script->info.size, PROT_READ | PROT_WRITE, MAP_SHARED,
		    script->heap, 0);
	if (base == MAP_FAILED) {
		step->refusal = refusal_of_handle(script->heap, -errno, 0, "");
		return NULL;
	}
	mapping = g_new(struct mapping, 1);
	*mapping = (struct mapping){ base, script->info.size };
	g_datalist_set_data_full(&script->data, "mapping", mapping, unmap);
	return base;
}

/* Adds the address of the block called @name to *@word. */
static bool add_address(struct step *step, const char *base, const char *name, uint64_t *word)
{
	struct named_block *target = step_other_block(step, "target", name);
	int heap = step->script->heap;
	struct kheap_block place;

	if (!target || !step_check_handle(step, target, kheap_locate(heap, target->handle, &place)))
		return false;
	*word += (uintptr_t)base + place.offset;
	return true;
}

static void run_store(struct step *step)
{
	const char *name = take_word(step, "NAME");
	uint64_t offset = take_size(step, "OFFSET"), value = 0;
	const char *text = take_word(step, "WORD");
	g_auto(GStrv) address = *text == '&' ? g_strsplit(text + 1, "+", 2) : NULL;
	struct named_block *block;
	uintptr_t word;
	char *base;

	if (address && !address[0])
		step_malformed(step, "'&' needs a block's name after it");
	else if (!address || address[1])
		value = parse_operand(step, "WORD", address ? address[1] : text, parse_size);
	block = step_ready_block(step, name);
	base = block ? mapped_heap(step) : NULL;
	if (!base || (address && !add_address(step, base, address[0], &value)))
		return;
	word = value;
	if (step_check_handle(step, block, kheap_write(step->script->heap, block->handle, offset,
						       &word, sizeof(word)))) {
		row_u64(step->row, "value", word);
		step_say(step, "%" PRIuPTR " (%#" PRIxPTR ")", word, word);
	}
}

static const struct step_type store_step = {
	"store", "NAME OFFSET NUMBER|&NAME[+N]", "store an integer or an address", run_store
};

REGISTER_STEP(store_step);

static void run_poke(struct step *step)
{
	const char *name = take_word(step, "NAME");
	uint64_t offset = take_value(step, "OFFSET", parse_size);
	g_autoptr(GString) text = take_text(step);
	struct named_block *block = step_ready_block(step, name);
	char *base = block ? mapped_heap(step) : NULL;
	uint64_t room;

	if (!base)
		return;
	script_track(step->script, block);
	room = step->script->info.size - block->offset;
	if (offset > room || text->len > room - offset) {
		step_refuse(step, EFAULT, "that passes the end of the heap");
		return;
	}
	memcpy(base + block->offset + offset, text->str, text->len);
	row_u64(step->row, "offset", block->offset + offset);
	step_say(step, "written at %" PRIu64 ", unchecked", block->offset + offset);
}

static const struct step_type poke_step = {
	"poke", "NAME OFFSET TEXT", "write through the mapping, even to a freed block", run_poke
};

REGISTER_STEP(poke_step);
