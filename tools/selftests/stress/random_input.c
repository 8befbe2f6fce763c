// SPDX-License-Identifier: GPL-2.0
/* Random words and numbers that mostly make sense, and commands for the control file. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "stress.h"

uint64_t recent_handles[HANDLES_KEPT];

const char *random_heap_name(unsigned int number)
{
	static const char *const names[RANDOM_HEAPS] = { "random-a", "random-b", "random-c" };

	return names[number];
}

uint64_t any_size(void)
{
	static const uint64_t edges[] = {
		0, 4095, 4096, 4097, 65536, 65537, INT32_MAX, UINT32_MAX, 1ULL << 32, 1ULL << 61,
		1ULL << 62, INT64_MAX, UINT64_MAX - 7, UINT64_MAX,
	};

	return one_in(12) ? PICK(edges) : 1 + below(one_in(4) ? 3000 : 64);
}

uint64_t any_handle(void)
{
	return one_in(16) ? any_size() : PICK(recent_handles);
}

void any_description(char *text)
{
	static const char *const policies[] = {
		"first-fit", "next-fit", "best-fit", "worst-fit", "buddy", "tlsf", "zones",
		"cluster", "stack", "stack", "static",
	};
	static const char *const sizes[] = { "8", "256", "4K", "4K", "4104", "64K", "64K", "1T" };
	static const char *const settings[] = {
		"granule=1", "granule=64", "granule=3", "index=list", "order=lifo", "order=largest",
		"coalesce=off", "header=12", "min-split=40", "poison=on", "reclaim=refcount",
		"reclaim=mark-sweep", "reclaim=conservative", "reclaim=conservative",
		"on-failure=compact", "on-failure=wait", "reclaim=mark-sweep,on-failure=collect",
		"reclaim=refcount,on-failure=collect+compact+wait", "=", "size",
	};

	text += sprintf(text, "%s,size=%s", PICK(policies), PICK(sizes));
	for (int count = below(3); count--;)
		text += sprintf(text, ",%s", PICK(settings));
}

static int any_command(char *line)
{
	static const char *const verbs[] = {
		"create", "destroy", "alloc", "alloc", "alloc", "free", "link", "drop", "compact",
		"collect",
	};
	const char *verb = PICK(verbs);
	char *end = line + sprintf(line, "%s %s ", verb, random_heap_name(below(RANDOM_HEAPS)));

	if (!strcmp(verb, "create"))
		any_description(end);
	else if (!strcmp(verb, "alloc"))
		sprintf(end, "%llu %u", (unsigned long long)any_size(), below(5));
	else if (!strcmp(verb, "link"))
		sprintf(end, "%#llx %u %#llx", (unsigned long long)any_handle(), below(5),
			(unsigned long long)any_handle());
	else if (!strcmp(verb, "free") || !strcmp(verb, "drop"))
		sprintf(end, "%#llx", (unsigned long long)any_handle());
	return strlen(line);
}

/* Only root can open the file. */
void write_any_command(void)
{
	int fd = open("/proc/kheap/control", O_RDWR), length;
	unsigned long long handle;
	char line[512];

	if (fd < 0)
		return;
	length = any_command(line);
	if (one_in(8))
		line[below(length)] = random();
	if (one_in(16))
		length = below(length);
	board->counts[COUNT_RANDOM]++;
	board->counts[COUNT_RANDOM_ACCEPTED] += write(fd, line, length) > 0;
	memset(line, 0, sizeof(line));
	if (pread(fd, line, sizeof(line) - 1, 0) > 0 && sscanf(line, "handle %llx", &handle) == 1)
		PICK(recent_handles) = handle;
	close(fd);
}
