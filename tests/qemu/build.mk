# The guest rig; see docs/testing.md. For each kernel, $(VM)/SERIES holds its modules and initramfs.
include tests/qemu/kernel/kernels.mk

VM := $(BUILD)/vm
RIG := $(BUILD)/tests/rig
GUEST_SUITE := $(BUILD)/tests/guest
GUEST_POWER_OFF := $(BUILD)/tests/guest-power-off
GUEST_SUPPORT := $(call objects,$(wildcard tests/qemu/guest/support/*.cpp))

$(RIG): $(call objects,$(wildcard tests/qemu/host/*.cpp)) $(SIM_MODEL_ARCHIVE) $(CORE)
	$(call link,$(LINK))
# Every register access of the guest waits for these.
$(BUILD)/obj/tests/qemu/host/%.o: CXXFLAGS := -O1

$(GUEST_SUITE): $(call objects,$(wildcard tests/qemu/guest/*.cpp)) $(GUEST_SUPPORT) $(TEST_SUPPORT) $(CORE)
	$(call link,$(LINK) -Xlinker --no-gc-sections,-lcriterion -lcsv $(CORE_LIBS))
$(GUEST_POWER_OFF): $(call objects,tests/qemu/power_off.cpp) $(GUEST_SUPPORT) $(CORE)
	$(call link,$(LINK),-lcriterion)
$(BUILD)/tests/guest-in-place: $(call objects,tests/qemu/programs/in_place.cpp)
	$(call link,$(LINK),-lOpenCL)
TEST_PROGRAMS += $(RIG) $(GUEST_SUITE) $(GUEST_POWER_OFF) $(BUILD)/tests/guest-in-place

$(VM)/%/initramfs: $(KERNELS)/%/release tests/qemu/initramfs.sh tests/qemu/init.sh
	@mkdir -p $(@D)
	$(Q)tests/qemu/initramfs.sh $(KERNELS)/$* $@

$(VM)/%/gpucounter.ko: $(KERNELS)/%/release $(shell find kmod -name Kbuild -o -name '*.[ch]')
	$(call say,KBUILD,$@)
	$(Q)+tests/qemu/module.sh $(KERNELS)/$* kmod $@

# The debug kernel is a 6.1 with the layout of 6.12: the module must not go by the kernel's version.
$(VM)/%/amdgpu.ko: $(KERNELS)/%/release $(wildcard tests/qemu/standin/*)
	$(call say,KBUILD,$@)
	$(Q)+tests/qemu/module.sh $(KERNELS)/$* tests/qemu/standin $(@D)/amdgpu-no-btf.ko \
		LAYOUT=$(if $(filter 6.1,$*),601,612)
	$(Q)cp $(@D)/amdgpu-no-btf.ko $@
	$(Q)LLVM_OBJCOPY=objcopy pahole -J --btf_base $(KERNELS)/$*/vmlinux.btf $@
	$(Q)strip --strip-debug $@
	$(Q)LC_ALL=C sed 's/grbm_idx_mutex/grbm_idx_latch/g' $@ >$(@D)/amdgpu-renamed.ko

# What a boot needs. Tests that run other programs add them: `guest-programs: ITS_FILE`.
guest_files = $(RIG) $(GUEST_SUITE) $(GUEST_POWER_OFF) $(addprefix $(VM)/$1/,initramfs amdgpu.ko gpucounter.ko)
.PHONY: guest-programs
guest-programs: all $(BUILD)/tests/guest-in-place $(LIBRARY_EXAMPLES)

# $(call boot,SERIES,NAME,COMMAND). The limit is for hangs, and leaves room for a very busy host.
VM_SECONDS ?= 1200
boot = tests/qemu/boot.sh $(BUILD) $(KERNELS) $1 $2 $(VM_SECONDS) '$(subst ','\'',$3)'
guest_suite = /run/source/tests/qemu/suite.sh guest '$(or $(FILTER),$1)'

# Suites named deep_* are for the debug kernel alone. What mostly tests programs runs on one stock kernel.
VM_FILTER_6.1 := !(deep_*)/*
VM_FILTER_6.12 := @(!(deep_*|doctor|library|message|record|selftest)/*|record/*gfx1100)
VM_FILTER_debug := */*

check-vm-debug: VM_SECONDS = 5400

# check-vm-SERIES runs that kernel's tests, or those of FILTER; run-vm-SERIES runs COMMAND in the guest.
define guest_rules
.PHONY: check-vm-$1 run-vm-$1
check-vm-$1: $(call guest_files,$1) guest-programs
	$$(call say,GUEST,$1)
	$(Q)$$(call boot,$1,tests,$$(call guest_suite,$(VM_FILTER_$1)))
run-vm-$1: $(call guest_files,$1) guest-programs
	$(Q)$$(call boot,$1,command,$$(value COMMAND))
endef
$(foreach series,$(STOCK_SERIES) debug,$(eval $(call guest_rules,$(series))))

# MUTANTS='H4-*' narrows these.
.PHONY: check-mutants-apply check-mutants
check-mutants-apply:
	$(Q)tests/qemu/mutants.sh apply '$(MUTANTS)'
check-mutants: $(call guest_files,6.12)
	$(Q)tests/qemu/mutants.sh run '$(MUTANTS)' $(BUILD) $(KERNELS)

CHECKS += check-mutants-apply
VM_CHECKS += $(STOCK_SERIES:%=check-vm-%)
DEEP_CHECKS += check-vm-debug check-mutants
