// SPDX-License-Identifier: GPL-2.0
/*
 * Every ioctl, in any order, with arguments that mostly make sense. A table says what
 * each field means. Any answer is right, so long as the heap passes its check.
 */
#include <kheap_frame.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "stress.h"

#define CALLS		300
#define BUFFER_BYTES	65536
#define BATCH_OPS	4
#define FIELDS		6
/* A signal ends each wait by then. */
#define PATIENCE_US	20000

enum meaning {
	SMALL = 1,
	COUNT,
	RARE,
	SIZE,
	HANDLE,
	NEW_HANDLE,
	VALUE,
	NAME,
	HEAP_NAME,
	DESCRIPTION,
	BUFFER,
	OPS,
	VARIABLES,
};

struct field {
	enum meaning meaning;
	size_t offset;
	size_t size;
};

#define FIELD(meaning, type, ...) { meaning, offsetof(struct kheap_##type, __VA_ARGS__), \
				    sizeof(((struct kheap_##type *)0)->__VA_ARGS__) }
#define LONE(meaning)		{ meaning, 0, sizeof(uint64_t) }
#define CALL(name, ...)		{ #name, KHEAP_IOC_##name, { __VA_ARGS__ } }
/* Fields that several calls have. */
#define LIST(...)		__VA_ARGS__
#define NEW_BLOCK LIST(FIELD(SIZE, block, size), FIELD(COUNT, block, pointers), \
		       FIELD(RARE, block, align), FIELD(NEW_HANDLE, block, handle))
#define IO LIST(FIELD(HANDLE, io, handle), FIELD(RARE, io, offset), FIELD(SIZE, io, length), \
		FIELD(BUFFER, io, buffer))
#define LINK LIST(FIELD(HANDLE, link, handle), FIELD(HANDLE, link, target), \
		  FIELD(SMALL, link, slot))
#define ACCESS LIST(FIELD(SMALL, access, flags), FIELD(RARE, access, hops), \
		    FIELD(NAME, access, name), FIELD(RARE, access, index), \
		    FIELD(VALUE, access, value))

/* A call is listed twice if others need it to have worked. */
static const struct call {
	const char *name;
	unsigned long command;
	struct field fields[FIELDS];
} calls[] = {
	CALL(CREATE, FIELD(HEAP_NAME, create, name), FIELD(DESCRIPTION, create, description),
	     FIELD(RARE, create, flags)),
	CALL(OPEN, FIELD(HEAP_NAME, name, name)),
	CALL(DESTROY, FIELD(HEAP_NAME, name, name)),
	CALL(REGION, {}),
	CALL(POLICY, FIELD(SIZE, policy_info, index)),
	CALL(LIST, FIELD(SIZE, info, id)),
	CALL(ALLOC, NEW_BLOCK),
	CALL(ALLOC, NEW_BLOCK, FIELD(RARE, block, fit), FIELD(RARE, block, flags)),
	CALL(PLACE, FIELD(SIZE, block, size), FIELD(NEW_HANDLE, block, handle),
	     FIELD(RARE, placed_block, placement.low), FIELD(SIZE, placed_block, placement.high),
	     FIELD(RARE, placed_block, placement.boundary),
	     FIELD(SMALL, placed_block, placement.flags)),
	CALL(RESERVE, NEW_BLOCK, FIELD(SIZE, block, offset)),
	CALL(REALLOC, FIELD(HANDLE, block, handle), FIELD(SIZE, block, size)),
	CALL(LOCATE, FIELD(HANDLE, block, handle)),
	CALL(FREE, LONE(HANDLE)),
	CALL(BATCH, FIELD(OPS, batch, ops), FIELD(COUNT, batch, count)),
	CALL(READ, IO),
	CALL(WRITE, IO),
	CALL(INFO, {}),
	CALL(STATS, {}),
	CALL(WALK, FIELD(BUFFER, walk, extents), FIELD(SIZE, walk, from), FIELD(SIZE, walk, count)),
	CALL(CHECK, {}),
	CALL(EXPLAIN, FIELD(BUFFER, explain, events)),
	CALL(PHYSICAL, FIELD(HANDLE, physical, handle)),
	CALL(COMPACT, {}),
	CALL(PIN, LONE(HANDLE)),
	CALL(UNPIN, LONE(HANDLE)),
	CALL(WAIT, NEW_BLOCK, FIELD(SMALL, wait, flags), FIELD(SMALL, wait, deadline)),
	CALL(CLAIM, FIELD(NEW_HANDLE, block, handle)),
	CALL(CANCEL, LONE(COUNT)),
	CALL(LINK, LINK),
	CALL(FOLLOW, LINK),
	CALL(ROOT, LONE(HANDLE)),
	CALL(DROP, LONE(HANDLE)),
	CALL(COLLECT, {}),
	CALL(ROOTS, FIELD(BUFFER, roots, start), FIELD(SIZE, roots, size),
	     FIELD(SMALL, roots, flags)),
	CALL(SEAL, {}),
	CALL(MARK, {}),
	CALL(RELEASE, FIELD(RARE, release, top)),
	CALL(DECLARE, FIELD(NAME, procedure, name), FIELD(VARIABLES, procedure, variables),
	     FIELD(COUNT, procedure, count), FIELD(SMALL, procedure, parent)),
	CALL(PARAM, FIELD(RARE, param, activity), FIELD(VALUE, param, value)),
	CALL(CALL, FIELD(COUNT, call, callee.procedure), FIELD(SMALL, call, count),
	     FIELD(NEW_HANDLE, call, handle)),
	CALL(CALL, FIELD(RARE, call, activity), FIELD(SMALL, call, hops), FIELD(SMALL, call, count),
	     FIELD(VALUE, call, callee), FIELD(NEW_HANDLE, call, handle)),
	CALL(RETURN, FIELD(RARE, return, activity), FIELD(VALUE, return, value)),
	CALL(LOAD, ACCESS),
	CALL(STORE, ACCESS),
	CALL(ARRAY, FIELD(NAME, array, name), FIELD(SIZE, array, length)),
	CALL(CLOSURE, FIELD(SMALL, closure, hops), FIELD(COUNT, closure, value.procedure)),
	CALL(ACTIVITY, FIELD(RARE, activity, activity)),
	CALL(RECORD, FIELD(HANDLE, record, handle), FIELD(BUFFER, record, fields),
	     FIELD(SIZE, record, count)),
};

enum { CREATE, OPEN, DESTROY };

static const char *const names[] = { "a", "b", "c", "d" };
/* A page that nothing may touch follows it. */
static void *buffer;

static uint64_t any_number(enum meaning meaning)
{
	switch (meaning) {
	case SMALL:
		return below(2);
	case COUNT:
		return below(BATCH_OPS + 1);
	case RARE:
		return one_in(4) ? 1ULL << below(one_in(4) ? 8 : 2) : 0;
	case SIZE:
		return any_size();
	case HANDLE:
		return any_handle();
	default:
		return 0;
	}
}

static struct kheap_value any_value(void)
{
	struct kheap_value value = { .word = random(), .kind = below(KHEAP_VALUE_LINK) };

	if (value.kind == KHEAP_VALUE_PROCEDURE)
		value.procedure = any_number(COUNT);
	if (value.kind == KHEAP_VALUE_POINTER || (value.procedure && one_in(2)))
		value.handle = any_handle();
	return value;
}

static void *any_buffer(enum meaning meaning)
{
	struct kheap_variable *variables = buffer;
	struct kheap_op *ops = buffer;

	for (int i = 0; meaning == OPS && i < BATCH_OPS; i++)
		ops[i] = (struct kheap_op){
			.code = below(KHEAP_OP_FREE + 1),
			.block.handle = one_in(4) ? below(BATCH_OPS) : any_handle(),
			.block.size = any_size(),
			.block.flags = any_number(RARE),
		};
	for (int i = 0; meaning == VARIABLES && i < BATCH_OPS; i++) {
		variables[i].role = i || one_in(2) ? KHEAP_ROLE_LOCAL : KHEAP_ROLE_PARAM;
		variables[i].length = one_in(8) ? any_size() : 1;
		snprintf(variables[i].name, KHEAP_NAME_MAX, "%s", names[i]);
	}
	return one_in(32) ? buffer + BUFFER_BYTES - below(64) : buffer;
}

static void set_field(void *at, const struct field *field)
{
	uint64_t number = any_number(field->meaning);

	if (field->meaning == VALUE)
		*(struct kheap_value *)at = any_value();
	else if (field->meaning == NAME)
		snprintf(at, field->size, "%s", PICK(names));
	else if (field->meaning == HEAP_NAME)
		snprintf(at, field->size, "%s",
			 one_in(4) ? random_heap_name(below(RANDOM_HEAPS)) : "");
	else if (field->meaning == DESCRIPTION)
		any_description(at);
	else
		memcpy(at, &number, field->size);
}

static void prepare(const struct call *call, uint8_t *argument)
{
	const struct field *field, *end = call->fields + FIELDS;

	for (field = call->fields; field < end; field++)
		set_field(argument + field->offset, field);
	if (_IOC_SIZE(call->command) && one_in(8))
		argument[below(_IOC_SIZE(call->command))] = random();
	/* Pointers are set last, since a corrupted one would let the kernel write over us. */
	for (field = call->fields; field < end; field++)
		if (field->meaning >= BUFFER)
			*(uint64_t *)(argument + field->offset) =
				(uintptr_t)any_buffer(field->meaning);
}

static bool make_call(int fd, const struct call *call)
{
	uint64_t argument[sizeof(struct kheap_create) / sizeof(uint64_t)] = {};

	prepare(call, (uint8_t *)argument);
	board->counts[COUNT_RANDOM]++;
	if (ioctl(fd, call->command, argument)) {
		REQUIRE(errno <= EHWPOISON && errno != ENOTTY && errno != EUCLEAN, "%s gave %m",
			call->name);
		return false;
	}
	board->counts[COUNT_RANDOM_ACCEPTED]++;
	board->accepted[_IOC_NR(call->command)]++;
	for (const struct field *field = call->fields; field < call->fields + FIELDS; field++)
		if (field->meaning == NEW_HANDLE)
			PICK(recent_handles) = argument[field->offset / sizeof(uint64_t)];
	return true;
}

static void wake(int signal __attribute__((unused)))
{
}

static void set_up(void)
{
	struct itimerval often = { { .tv_usec = PATIENCE_US }, { .tv_usec = PATIENCE_US } };
	size_t page = getpagesize();

	buffer = mmap(NULL, BUFFER_BYTES + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(!mprotect(buffer, BUFFER_BYTES, PROT_READ | PROT_WRITE), "no buffer: %m");
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = wake }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
}

static void make_calls(int fd, uint8_t *base, size_t scribbled)
{
	for (int i = 0; i < CALLS; i++) {
		const struct call *call = &PICK(calls);

		if (call != &calls[DESTROY] || one_in(16))
			make_call(fd, call);
		if (scribbled)
			base[below(scribbled)] = random();
		if (one_in(32))
			write_any_command();
		if (one_in(64))
			poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0);
	}
}

void call_at_random(void)
{
	static struct kheap_info info;
	int fd = connect_device();
	void *base = NULL;
	size_t size = 0;

	if (!buffer)
		set_up();
	context = "the random calls";
	while (!make_call(fd, &calls[one_in(4) ? OPEN : CREATE]))
		;
	if (!kheap_info(fd, &info))
		context = info.description;
	if (one_in(4) || kheap_map(fd, &base, &size))
		size = 0;
	/* Under poison a stray write is a fault, and the check would say so. */
	make_calls(fd, base, strstr(context, "poison") ? 0 : size);
	require_sound(fd);
	close(fd);
	if (size)
		munmap(base, size);
}

/* A call that never works is testing only its first check. */
void require_every_call_accepted(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		REQUIRE(board->accepted[_IOC_NR(calls[i].command)], "%s was never accepted",
			calls[i].name);
}
