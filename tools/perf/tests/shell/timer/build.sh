#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# build.sh DIR: build the programs that record.sh runs.

set -e
here=$(dirname "$0")

for program in user-oracle workload planted; do
	cc -O2 -Wall -static -o "$1/$program" "$here/$program.c"
done
cc -O2 -Wall -g -o "$1/sites" "$here/sites.c"
