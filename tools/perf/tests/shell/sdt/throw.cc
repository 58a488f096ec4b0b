// SPDX-License-Identifier: GPL-2.0
/* Throw three exceptions, and print the arguments that libstdc++'s marker should have. */
#include <cstdio>
#include <typeinfo>

int main()
{
	for (int i = 0; i < 3; i++) {
		try {
			throw i;
		} catch (int &thrown) {
			printf("throw arg1=%#lx arg2=%#lx\n", (unsigned long)&thrown,
			       (unsigned long)&typeid(int));
		}
	}
}
