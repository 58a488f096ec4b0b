# SPDX-License-Identifier: GPL-2.0
# Each target is a few calls into scripts/. "make help" prints the ## lines.

FLAVOUR ?= patched

# These reach the scripts through the environment, exactly as they were typed.
override CMD := $(value CMD)
export CMD PREFIX LINUX LINUX_SRC SIGNOFF KEEP PERF_FLAGS CONFIG WITHOUT SKIP_DEBUG
export PYTHONDONTWRITEBYTECODE := 1

ifeq ($(origin WITHOUT)$(filter apply deb,$(MAKECMDGOALS)),command line)
$(error only make apply and make deb take WITHOUT=)
endif

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: demo test check bench kernel perf install deb vm tree refresh series apply lint help everything

## demo | Set up, boot the patched kernel, and show what it can do
demo: perf
	@scripts/deps kernel vm
	@scripts/kernel patched
	@scripts/demo

## test [SUITES='...'] [SKIP_DEBUG=1] | Set up, then run every test
test: everything
	@scripts/deps test man
	@[ -n "$$SKIP_DEBUG" ] || scripts/kernel debug
	@scripts/selftests
	@tests/run $(SUITES)

## check [CHECKS='...'] | The long checks; goes on from where it stopped
check: tree
	@scripts/deps cc kernel perf vm
	@tests/run --check $(CHECKS)

## bench [SECTIONS='...'] [FLAVOUR=] | Stock, patched and peers side by side in one run
bench: tree
	@bench/run --kernels $(SECTIONS) >/dev/null
	@scripts/deps cc kernel perf vm bench
	@scripts/perf
	@scripts/perf stock
	@for kernel in $$(bench/run --kernels $(SECTIONS)); do scripts/kernel $$kernel || exit; done
	@bench/run $(SECTIONS)

everything: perf
	@scripts/deps kernel vm
	@scripts/perf stock
	@scripts/kernel stock
	@scripts/kernel patched

## kernel [FLAVOUR=patched] | build/<flavour>/arch/x86/boot/bzImage
kernel: tree
	@scripts/deps cc kernel
	@scripts/kernel '$(FLAVOUR)'

## perf | build/perf/perf, with no kernel build
perf: tree
	@scripts/deps cc perf
	@scripts/perf

## install [PREFIX=~/.local] | Install perf and its man pages
install: tree
	@scripts/deps cc perf man
	@scripts/perf install

## deb [CONFIG=] [WITHOUT=SERIES,...] | build/deb/: Debian packages of the kernel and perf
deb: tree
	@scripts/deps cc kernel perf man deb
	@scripts/deb

## vm [CMD='...'] [FLAVOUR=] | A shell or a command in the guest
vm: kernel perf
	@scripts/deps vm
	@scripts/vm -f '$(FLAVOUR)' -- "$$CMD"

## tree [LINUX_SRC=] | build/linux from the repository
tree:
	@scripts/deps tree
	@scripts/fetch
	@scripts/sync.py tree

## refresh | The repository from build/linux
refresh:
	@scripts/sync.py refresh

## series [SIGNOFF=1] | build/series/: mails and cover letters
series: tree
	@scripts/mail.py

## apply LINUX=DIR [WITHOUT=SERIES,...] | The series as commits in your own tree
apply:
	@scripts/deps tree
	@scripts/apply.py

## lint | checkpatch, sparse, W=1, shellcheck, flake8, mypy
lint: tree
	@scripts/deps cc kernel lint
	@scripts/lint

## help | This table
help:
	@sed -n 's/^## //p' Makefile | awk -F' [|] ' '{ printf "make %-40s %s\n", $$1, $$2 }'
