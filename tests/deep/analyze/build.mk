$(BUILD)/tests/deep-analyze: $(call objects,$(wildcard tests/deep/analyze/*.cpp)) $(TEST_SUPPORT) $(TOOLS) $(CORE)
	$(call link,$(LINK) -Xlinker --no-gc-sections,-lcriterion $(TOOLS_LIBS))

.PHONY: check-deep-analyze
check-deep-analyze: $(BUILD)/tests/deep-analyze $(GPUCOUNTER)
	$(Q)$(TEST_ENV) $< $(if $(FILTER),--filter '$(FILTER)')
DEEP_CHECKS += check-deep-analyze

$(eval $(call fuzzer,analyze,$(filter-out %/json.cpp %/session.cpp,$(wildcard tools/analyze/*.cpp)),,$(BUILD)/fuzz/seeds/analyze))
fuzz-analyze: $(BUILD)/fuzz/seeds/analyze
$(BUILD)/fuzz/seeds/analyze: tests/fixtures/analyze/kernels.cl
	@mkdir -p $@
	$(Q)clang-19 -O2 -gline-tables-only -nogpulib -w $< -S -o $@/gfx900.s --target=amdgcn-amd-amdhsa -mcpu=gfx900 \
		-Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/amdgcn--amdhsa.bc
	$(Q)clang-19 -O2 -gline-tables-only -nogpulib -w $< -S -o $@/cypress.s --target=r600-- -mcpu=cypress \
		-Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/cypress-r600--.bc
	$(Q)clang-19 -c $@/gfx900.s -o $@/gfx900.o --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -w
	$(Q)llvm-objdump-19 -d -l $@/gfx900.o >$@/gfx900.txt
