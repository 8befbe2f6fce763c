/* SPDX-License-Identifier: GPL-2.0 */
/* Using stress/module/kheap_importer.c, a driver that imports one dma-buf for each open file. */
#ifndef KHEAP_SELFTEST_IMPORTER_H
#define KHEAP_SELFTEST_IMPORTER_H

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../stress/module/kheap_importer.h"

/* Returns a descriptor that holds the import, and from which its bytes can be read; or -1. */
static inline int import_buffer(int buffer, struct import *import)
{
	int importer = open("/dev/" IMPORTER_NAME, O_RDONLY);

	*import = (struct import){ .fd = buffer };
	if (!ioctl(importer, IMPORTER_IMPORT, import))
		return importer;
	close(importer);
	return -1;
}

#endif
