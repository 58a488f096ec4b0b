# SPDX-License-Identifier: GPL-2.0
obj-y := hit.o missed.o sample.o target.o
