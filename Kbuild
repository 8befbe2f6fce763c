# SPDX-License-Identifier: GPL-2.0

# Inside a kernel tree, what $(src) is relative to depends on the kernel's version.
here := $(dir $(lastword $(MAKEFILE_LIST)))

subdir-ccflags-y += -I$(here)include -I$(here)module
subdir-ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

obj-$(if $(KBUILD_EXTMOD),m,$(CONFIG_KHEAP)) += kheap.o
kheap-y := $(patsubst $(here)%.c,%.o,$(sort $(wildcard $(addprefix $(here)module/,*.c */*.c */*/*.c))))

GCOV_PROFILE := $(KHEAP_COVERAGE)

ifndef KBUILD_EXTMOD
obj-$(CONFIG_KHEAP_KUNIT_TEST) += kunit/
endif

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
