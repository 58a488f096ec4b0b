/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ORACLE_H
#define ORACLE_H

/* Each fires its markers, and prints what a tracer should have seen. */
void fire_all(int one);
void fire_guarded(int value);

/* Each fires one marker, silently. */
void fire_tick(int value);
int fire_if_enabled(void);

#endif
