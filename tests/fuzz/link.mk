# SPDX-License-Identifier: GPL-2.0
# Read after Makefile.perf. Links FUZZER as perf is linked, with libFuzzer's main().

$(OUTPUT)perf-no-main.o: $(PERF_IN)
	$(Q)objcopy --localize-symbol=main $< $@

$(FUZZER): $(FUZZ_SOURCE) $(PERFLIBS) $(OUTPUT)perf-no-main.o
	$(QUIET_LINK)$(CC) $(CFLAGS) -Wno-missing-prototypes $(LDFLAGS) -fsanitize=fuzzer \
		-fuse-ld=lld $< $(OUTPUT)perf-no-main.o $(LIBS) -o $@
