# SPDX-License-Identifier: GPL-2.0

subdir-ccflags-y += -I$(src)/include -I$(src)/module
subdir-ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

obj-m += kheap.o
kheap-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/module/*.c $(src)/module/*/*.c)))

# The modules that test, measure and show kheap. The benchmark needs its rivals.
ifeq ($(KHEAP_EXTRAS),y)
obj-$(and $(CONFIG_KUNIT),m) += kunit/
obj-$(and $(CONFIG_GENERIC_ALLOCATOR),$(CONFIG_DRM_BUDDY),m) += tools/bench/
obj-m += Documentation/examples/driver/
obj-m += tools/selftests/stress/module/
obj-$(and $(CONFIG_KUNIT),m) += tools/lab/referee/
# A student's hand-out has no solutions.
obj-$(and $(wildcard $(src)/tools/lab/solutions),m) += tools/lab/solutions/
endif
