// SPDX-License-Identifier: GPL-2.0
/*
 * Work for a DRM driver: buffers of many sizes are made and destroyed in a fixed, random order.
 * The driver's drm_mm gives each an offset for mmap, and this prints how far those reached.
 *
 * Usage: buffers /dev/dri/card0
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/types.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#define BUFFERS	32
#define ROUNDS	500

/* DRM's ioctls for "dumb" buffers, which are declared here so that libdrm is not needed. */
struct create_dumb {
	__u32 height, width, bits_per_pixel, flags, handle, pitch;
	__u64 size;
};

struct map_dumb {
	__u32 handle, pad;
	__u64 offset;
};

#define CREATE_DUMB	_IOWR('d', 0xB2, struct create_dumb)
#define MAP_DUMB	_IOWR('d', 0xB3, struct map_dumb)
#define DESTROY_DUMB	_IOWR('d', 0xB4, __u32)

static __u64 lowest = ULLONG_MAX, highest;

static __u32 make_buffer(int card)
{
	struct create_dumb buffer = { .bits_per_pixel = 32 };
	struct map_dumb map = {};

	buffer.width = 64 << rand() % 5;
	buffer.height = 16 * (1 + rand() % 48);
	if (ioctl(card, CREATE_DUMB, &buffer))
		err(1, "cannot make a buffer");
	map.handle = buffer.handle;
	if (ioctl(card, MAP_DUMB, &map))
		err(1, "cannot find a buffer's offset");
	if (map.offset < lowest)
		lowest = map.offset;
	if (map.offset + buffer.size > highest)
		highest = map.offset + buffer.size;
	return buffer.handle;
}

int main(int argc, char **argv)
{
	__u32 handles[BUFFERS] = {};
	int card;

	if (argc != 2)
		errx(2, "give a card, such as /dev/dri/card0");
	card = open(argv[1], O_RDWR);
	if (card < 0)
		err(1, "%s", argv[1]);
	for (int round = 0; round < ROUNDS; round++) {
		__u32 *handle = &handles[rand() % BUFFERS];

		if (*handle && ioctl(card, DESTROY_DUMB, handle))
			err(1, "cannot destroy a buffer");
		*handle = make_buffer(card);
	}
	printf("the offsets spanned %llu bytes\n", highest - lowest);
	return 0;
}
