// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "user.h"

int must(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

int make_heap(const char *name, const char *policy, const char *size, unsigned int flags)
{
	char description[KHEAP_DESCRIPTION_MAX], why[KHEAP_WHY_MAX];
	int fd = must(kheap_connect(), KHEAP_DEVICE);

	snprintf(description, sizeof(description), "%s,size=%s", policy, size);
	if (kheap_create(fd, name, description, flags, why))
		errx(1, "%s: %s", description, why);
	return fd;
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "calls"))
		bench_calls(argv[2], argv[3]);
	else if (argc == 3 && !strcmp(argv[1], "views"))
		bench_views(argv[2]);
	else
		errx(2, "usage: calls POLICY TRACE | views POLICY");
	return 0;
}
