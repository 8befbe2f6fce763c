// SPDX-License-Identifier: GPL-2.0
/* A real driver imports a block. This is in a group that runs on the stock kernel, which has it. */
#include "../share/share.h"

/* From DRM's header, which Debian 12 does not install with the kernel's others. */
struct prime {
	uint32_t handle;
	uint32_t flags;
	int32_t fd;
};

#define GEM_CLOSE		_IOW('d', 0x09, uint64_t)
#define PRIME_HANDLE_TO_FD	_IOWR('d', 0x2d, struct prime)
#define PRIME_FD_TO_HANDLE	_IOWR('d', 0x2e, struct prime)

TEST(vgem_imports_a_block_and_keeps_it)
{
	int heap = private_heap("buddy,size=8M"), vgem;
	uint64_t handle = allocated(heap, 4 * MIB).handle;
	struct prime prime = { .fd = exported(heap, handle) };
	char *bytes;

	skip_unless(!system("modprobe -q vgem"), "this kernel has no such driver");
	vgem = open("/dev/dri/card0", O_RDWR);
	CHECK_EQ(raw_ioctl(vgem, PRIME_FD_TO_HANDLE, &prime), 0);
	close(prime.fd);
	CHECK_EQ(kheap_free(heap, handle), -EBUSY);

	CHECK_EQ(raw_ioctl(vgem, PRIME_HANDLE_TO_FD, &prime), 0);
	bytes = map_shared(prime.fd, 4 * MIB);
	CHECK_EQ(kheap_write(heap, handle, 3 * MIB, "vgem", 5), 0);
	CHECK(!strcmp(bytes + 3 * MIB, "vgem"));
	munmap(bytes, 4 * MIB);
	close(prime.fd);

	CHECK_EQ(raw_ioctl(vgem, GEM_CLOSE, &(struct prime){ .handle = prime.handle }), 0);
	CHECK_EQ(kheap_free(heap, handle), 0);
}
