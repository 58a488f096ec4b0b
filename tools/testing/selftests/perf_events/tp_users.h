/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture "user", whose tests run once as root and once as an ordinary user. */
#ifndef TP_USERS_H
#define TP_USERS_H

#include "kselftest_harness.h"
#include "lib/user.h"

/* Closing an event can wait for grace periods, which are long on a busy emulator. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/* For a test with no fixture. */
#define NEED_ROOT() do {					\
	if (tp_user_missing(0))					\
		SKIP(return, "%s", tp_user_missing(0));		\
} while (0)

FIXTURE(user) {};

FIXTURE_VARIANT(user) {
	uid_t uid;
};

FIXTURE_VARIANT_ADD(user, root) { 0 };
FIXTURE_VARIANT_ADD(user, nobody) { TP_NOBODY };

FIXTURE_SETUP(user)
{
	if (tp_user_missing(variant->uid))
		SKIP(return, "%s", tp_user_missing(variant->uid));
	tp_become(variant->uid);
}

FIXTURE_TEARDOWN(user)
{
}

#endif /* TP_USERS_H */
