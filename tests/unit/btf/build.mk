BTF_SOURCES := kmod/btf.c kmod/layout.c
$(BUILD)/tests/unit-btf: $(call objects,$(BTF_SOURCES))

$(BUILD)/btf/%/amdgpu.h: $(KERNELS)/%/release tests/unit/btf/extract.sh
	$(call say,BTF,"amdgpu of Linux $*")
	$(Q)tests/unit/btf/extract.sh $(<D) $(@D)
check-unit-btf: $(STOCK_SERIES:%=$(BUILD)/btf/%/amdgpu.h)

# The seed is a compiler's BTF, so that the fuzzer starts from a well-formed file.
$(BUILD)/fuzz/seeds/btf/device.btf: tests/fuzz/btf-seed.c
	@mkdir -p $(@D)
	$(Q)$(CC) -g -c $< -o $(BUILD)/fuzz/btf-seed.o
	$(Q)pahole --btf_encode_detached=$@ $(BUILD)/fuzz/btf-seed.o
$(eval $(call fuzzer,btf,$(BTF_SOURCES),,$(BUILD)/fuzz/seeds/btf))
fuzz-btf: $(BUILD)/fuzz/seeds/btf/device.btf
