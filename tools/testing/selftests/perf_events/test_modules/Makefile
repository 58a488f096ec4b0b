# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build

obj-m += perf_test_event.o perf_test_reader.o
CFLAGS_perf_test_event.o := -I$(src)
obj-m += single_eval.o
CFLAGS_single_eval.o := -I$(src)

# Without a kernel to build against, the tests that need a module are skipped.
ifeq ($(KERNELRELEASE),)
modules clean:
	$(if $(wildcard $(KDIR)),$(MAKE) -C $(KDIR) M=$(CURDIR) $@)
endif
