#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's example takes pictures with vivid, the kernel's test camera, which shows colour bars.
. "$(dirname "$0")/../tap.sh"

# The second camera takes only a buffer that is contiguous for DMA.
modprobe -q vivid n_devs=2 node_types=1,1 num_inputs=1,1 allocators=0,1 ||
	skip_all "this kernel has no such driver"

# White, yellow, cyan, green, magenta, red, blue and black, at three quarters of full strength.
perl -e 'print "P6 320 180 255\n",
	join("", map { tr/01/\0\xbf/r x 40 } qw(111 110 011 010 101 100 001 000)) x 180' \
	>"$scratch/bars.ppm"

# VIDIOC_S_CTRL sets vivid's "OSD Text Mode" to "None", so that it writes nothing over the bars.
hide_text() {
	perl -e 'exit !ioctl(STDIN, 0xc008561c, my $control = pack("LL", 0xf0f001, 2))' <"$1"
}

for camera in video0 video1; do
	hide_text /dev/$camera
	check "$camera captures into blocks" \
		"$top/build/user/selftests/tool/capture" /dev/$camera "$scratch/$camera.ppm"
	check "and every pixel is right" cmp "$scratch/bars.ppm" "$scratch/$camera.ppm"
done
finish
