# SPDX-License-Identifier: GPL-2.0
obj-y := caps.o hit.o lists.o missed.o sample.o target.o
