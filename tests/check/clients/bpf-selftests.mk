# SPDX-License-Identifier: GPL-2.0
# A test_progs with only the tests that attach through perf events or tracepoints, in
# the current directory. Upstream's Makefile builds every test, and writes to the source.
#
# LINUX is the source tree, and VMLINUX a kernel with BTF.

# Files of prog_tests/. The BPF programs that they name are found below.
TESTS := attach_probe bpf_cookie fill_link_info find_vma get_stack_raw_tp missed \
	module_attach pe_preserve_elems perf_buffer perf_link perf_skip probe_user \
	raw_tp_null raw_tp_test_run raw_tp_writable_reject_bad_access raw_tp_writable_test_run \
	send_signal send_signal_sched_switch sleepable_tracepoints stacktrace_build_id \
	stacktrace_map stacktrace_map_raw_tp stacktrace_map_skip task_fd_query_rawtp \
	task_fd_query_tp task_pt_regs tp_attach_query uprobe uprobe_autoattach \
	uretprobe_stack usdt vmlinux

HELPERS := test_progs test_loader cap_helpers cgroup_helpers disasm disasm_helpers io_helpers \
	jit_disasm_helpers json_writer network_helpers testing_helpers trace_helpers \
	unpriv_helpers usdt_1 usdt_2

TOOLS := $(LINUX)/tools
SOURCE := $(TOOLS)/testing/selftests/bpf
TEST_FILES := $(TESTS:%=$(SOURCE)/prog_tests/%.c)
NAMED := $(sort $(shell grep -ohE '\w+\.(skel\.h|bpf\.o)' $(TEST_FILES)))

BPFTOOL := tools/bootstrap/bpftool
LIBBPF := tools/bootstrap/libbpf
INCLUDES := -I. -I$(SOURCE) -I$(SOURCE)/libarena/include -I$(LIBBPF)/include
CFLAGS := -std=gnu11 -D_GNU_SOURCE= -fno-omit-frame-pointer $(INCLUDES) \
	$(addprefix -I$(TOOLS)/,lib include arch/x86/include include/uapi)
BPF_CFLAGS := --target=bpf -mcpu=v3 -g -O2 -std=gnu11 -D__TARGET_ARCH_x86 -fno-strict-aliasing \
	-fms-extensions -w $(INCLUDES) $(addprefix -I$(TOOLS)/,include/uapi include) \
	-idirafter /usr/include/$(shell gcc -print-multiarch)
URANDOM := clang $(CFLAGS) -rdynamic -fuse-ld=lld -Wl,-znoseparate-code,--build-id=sha1

MAKEFLAGS += --no-builtin-rules
.SECONDARY:
.DELETE_ON_ERROR:

all: test_progs urandom_read $(NAMED)

$(BPFTOOL):
	mkdir -p tools
	$(MAKE) -C $(TOOLS)/bpf/bpftool OUTPUT=$(CURDIR)/tools/ HOSTCC='ccache gcc' \
		HOST_EXTRACFLAGS=-O0 SKIP_CRYPTO=1 bootstrap

vmlinux.h: $(VMLINUX) $(BPFTOOL)
	$(BPFTOOL) btf dump file $< format c >$@

%.bpf.o: $(SOURCE)/progs/%.c vmlinux.h
	clang $(BPF_CFLAGS) -c -o $@ $<

test_usdt.skel.h: test_usdt_multispec.bpf.o
%.skel.h: %.bpf.o
	$(BPFTOOL) gen object $*.linked.o $^
	$(BPFTOOL) gen skeleton $*.linked.o name $* >$@

prog_tests/tests.h: $(MAKEFILE_LIST)
	mkdir -p $(@D)
	grep -ohP '^(__weak )?void (serial_)?test_\K\w+(?=\((void)?\))' $(TEST_FILES) | \
		sed 's/.*/DEFINE_TEST(&)/' >$@

# test_progs does not start without a key, though none of these tests signs a program.
verification_cert.h:
	bash $(SOURCE)/verify_sig_setup.sh genkey .
	xxd -i -n test_progs_verification_cert signing_key.der >$@

test_progs.o: prog_tests/tests.h verification_cert.h
%.o: $(SOURCE)/%.c $(BPFTOOL)
	ccache gcc $(CFLAGS) -c -o $@ $<

%.test.o: $(SOURCE)/prog_tests/%.c vmlinux.h | $(NAMED)
	ccache gcc $(CFLAGS) -c -o $@ $<

test_progs: $(HELPERS:=.o) $(TESTS:=.test.o)
	gcc $(CFLAGS) -rdynamic -o $@ $^ $(TOOLS)/lib/find_bit.c $(LIBBPF)/libbpf.a -lelf -lz

liburandom_read.so: $(SOURCE)/urandom_read_lib1.c $(SOURCE)/urandom_read_lib2.c | $(BPFTOOL)
	$(URANDOM) -shared -fPIC -Wl,--version-script=$(SOURCE)/liburandom_read.map -o $@ $^

urandom_read: $(SOURCE)/urandom_read.c $(SOURCE)/urandom_read_aux.c liburandom_read.so
	$(URANDOM) -Wl,-rpath=. -o $@ $^
