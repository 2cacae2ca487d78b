# `make module` builds build/kmod/host/gpucounter.ko for the kernel whose headers are in KDIR, without DKMS.
KDIR ?= /lib/modules/$(shell uname -r)/build
MODULE_SOURCES := $(wildcard kmod/*.[ch] kmod/hw/*.[ch] kmod/uapi/*.h)
ADD_BTF := $(BUILD)/lib/gpucounter/add-btf.sh

# $(call kbuild,FOLDER,HEADERS,ARGUMENTS). Kbuild writes beside the sources, so it gets a copy of them.
define kbuild
	$(call say,KBUILD,$1)
	@mkdir -p $1
	$(Q)cp -pru kmod/. $1
	$(Q)MAKEFLAGS= make -s -C $2 M=$(abspath $1) $3 modules
endef

.PHONY: module lint-checkpatch
module:
	$(call kbuild,$(BUILD)/kmod/host,$(KDIR))

lint-sparse-%: kernels
	$(call kbuild,$(BUILD)/kmod/$*,$(KERNELS)/$*/build,W=1 KCFLAGS=-Werror C=2 CF=-Wsparse-error)

lint-checkpatch:
	$(Q)tests/qemu/kernel/checkpatch.sh $(KERNELS)
	$(Q)$(KERNELS)/checkpatch/checkpatch.pl --no-tree --quiet --terse --show-types --file $(MODULE_SOURCES)

$(ADD_BTF): kmod/add-btf.sh
	$(Q)install -D $< $@

PRODUCTS += $(ADD_BTF)
LINTS += lint-sparse-6.1 lint-sparse-6.12 lint-checkpatch
