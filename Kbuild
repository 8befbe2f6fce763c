# SPDX-License-Identifier: GPL-2.0
# KHEAP_EXTRAS=y also builds the modules that test, measure and show kheap.

# $(call objects_in,PATTERN...): the objects of the matching sources.
objects_in = $(patsubst $(src)/%.c,%.o,$(sort $(filter-out %.mod.c,$(wildcard $(addprefix $(src)/,$1)))))

ccflags-y += -I$(src)/include -I$(src)/module
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

obj-m += kheap.o
kheap-y := $(call objects_in,module/*.c module/*/*.c)

ifeq ($(KHEAP_EXTRAS),y)

obj-$(if $(CONFIG_KUNIT),m) += kunit/kheap_kunit.o
kunit/kheap_kunit-y := $(call objects_in,kunit/*.c)

# The benchmark needs its rivals.
obj-$(and $(CONFIG_GENERIC_ALLOCATOR),$(CONFIG_DRM_BUDDY),m) += tools/bench/kheap_bench.o
tools/bench/kheap_bench-y := $(call objects_in,tools/bench/module/*.c)

obj-m += $(call objects_in,Documentation/examples/driver/*.c)

endif
