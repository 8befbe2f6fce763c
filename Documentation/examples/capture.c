// SPDX-License-Identifier: GPL-2.0
/* Usage: capture CAMERA PICTURE.ppm. The camera writes its frames straight into kheap's blocks. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libkheap.h>
#include <linux/dma-buf.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define BUFFERS	4
#define FRAMES	6

/* libkheap returns a negative errno, where a system call returns -1 and sets errno. */
#define MUST(call) ({ \
	int result = (call); \
	if (result < 0) { \
		errno = result == -1 ? errno : -result; \
		err(1, "%s", #call); \
	} \
	result; \
})

static void save(int buffer, const struct v4l2_pix_format *format, const char *path)
{
	char *pixels = mmap(NULL, format->sizeimage, PROT_READ, MAP_SHARED, buffer, 0);
	struct dma_buf_sync start = { DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ };
	struct dma_buf_sync end = { DMA_BUF_SYNC_END | DMA_BUF_SYNC_READ };
	FILE *file = fopen(path, "w");

	if (pixels == MAP_FAILED || !file)
		err(1, "%s", path);
	MUST(ioctl(buffer, DMA_BUF_IOCTL_SYNC, &start));
	fprintf(file, "P6 %u %u 255\n", format->width, format->height);
	for (unsigned int row = 0; row < format->height; row++)
		fwrite(pixels + row * format->bytesperline, 3, format->width, file);
	MUST(ioctl(buffer, DMA_BUF_IOCTL_SYNC, &end));
	if (ferror(file) || fclose(file))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	unsigned int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
	struct v4l2_format format = { type, .fmt.pix = { 320, 180, V4L2_PIX_FMT_RGB24 } };
	struct v4l2_requestbuffers queue = { BUFFERS, type, .memory = V4L2_MEMORY_DMABUF };
	struct v4l2_buffer frame = { .type = type, .memory = V4L2_MEMORY_DMABUF };
	int camera, heap;

	if (argc != 3)
		errx(2, "usage: capture CAMERA PICTURE.ppm");
	camera = MUST(open(argv[1], O_RDWR));
	MUST(ioctl(camera, VIDIOC_S_FMT, &format));
	if (format.fmt.pix.pixelformat != V4L2_PIX_FMT_RGB24)
		errx(1, "%s does not give RGB", argv[1]);
	MUST(ioctl(camera, VIDIOC_REQBUFS, &queue));

	/* With a granule of whole pages, no block shares a page. */
	heap = MUST(kheap_connect());
	MUST(kheap_create(heap, NULL, "best-fit,size=16M,granule=64K", 0, NULL));
	for (frame.index = 0; frame.index < queue.count; frame.index++) {
		struct kheap_block block = { .size = format.fmt.pix.sizeimage };

		MUST(kheap_alloc(heap, &block));
		frame.m.fd = MUST(kheap_export(heap, block.handle, O_RDWR | O_CLOEXEC));
		MUST(ioctl(camera, VIDIOC_QBUF, &frame));
	}

	MUST(ioctl(camera, VIDIOC_STREAMON, &type));
	for (int count = 1; count < FRAMES; count++) {
		MUST(ioctl(camera, VIDIOC_DQBUF, &frame));
		MUST(ioctl(camera, VIDIOC_QBUF, &frame));
	}
	MUST(ioctl(camera, VIDIOC_DQBUF, &frame));
	save(frame.m.fd, &format.fmt.pix, argv[2]);
	return 0;
}
