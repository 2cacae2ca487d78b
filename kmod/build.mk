# DKMS builds the module for a user's kernel, and tests/qemu/build.mk for the guest's. These check its source.
MODULE_SOURCES := $(wildcard kmod/*.[ch] kmod/hw/*.[ch] kmod/uapi/*.h)
ADD_BTF := $(BUILD)/lib/gpucounter/add-btf.sh

lint-sparse-%: kernels
	$(call say,SPARSE,"Linux $*")
	$(Q)+tests/qemu/module.sh $(KERNELS)/$* kmod $(BUILD)/sparse/$*.ko W=1 KCFLAGS=-Werror C=2 CF=-Wsparse-error

.PHONY: lint-checkpatch
lint-checkpatch:
	$(Q)tests/qemu/kernel/checkpatch.sh $(KERNELS)
	$(Q)$(KERNELS)/checkpatch/checkpatch.pl --no-tree --quiet --no-summary --show-types --file $(MODULE_SOURCES)

$(ADD_BTF): kmod/add-btf.sh
	$(Q)install -D $< $@

PRODUCTS += $(ADD_BTF)
LINTS += lint-sparse-6.1 lint-sparse-6.12 lint-checkpatch
