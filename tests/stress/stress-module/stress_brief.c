// SPDX-License-Identifier: GPL-2.0
/* The same module under a second name, to be unloaded while the first stays. */
#define STRESS_SYSTEM stress_brief
#include "stress.c"
