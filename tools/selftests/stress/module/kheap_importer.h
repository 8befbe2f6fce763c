/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KHEAP_IMPORTER_H
#define KHEAP_IMPORTER_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define IMPORTER_NAME "kheap_importer"

struct import {
	__s32 fd;
	/* Out: how many segments the device was given, and the first of them. */
	__u32 segments;
	__u64 address;
	__u64 length;
};

#define IMPORTER_IMPORT _IOWR(0xD7, 0xff, struct import)

#endif
