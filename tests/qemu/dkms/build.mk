GUEST_DKMS := $(BUILD)/tests/guest-dkms
DKMS_CHECKS := $(STOCK_SERIES:%=check-dkms-%)
dkms_suite = /run/build/tests/guest-dkms --jobs 1 --color=never --verbose --filter '$(or $(FILTER),$1)'

$(GUEST_DKMS): $(call objects,tests/qemu/dkms/dkms.cpp) $(GUEST_SUPPORT) $(TEST_SUPPORT) $(CORE)
	$(call link,$(LINK) -Xlinker --no-gc-sections,-lcriterion $(CORE_LIBS))

.PHONY: $(DKMS_CHECKS) check-dkms-package
$(DKMS_CHECKS) check-dkms-package: VM_SECONDS = 5400
$(DKMS_CHECKS): check-dkms-%: $(GUEST_DKMS) $(call guest_files,%)
	$(call say,GUEST,"DKMS on $*")
	$(Q)$(call boot,$*,dkms,$(call dkms_suite,!(package)/*))

check-dkms-package: $(GUEST_DKMS) $(call guest_files,6.1) build-deb
	$(call say,GUEST,"The DKMS package")
	$(Q)$(call boot,6.1,package,$(call dkms_suite,package/*))

DEEP_CHECKS += $(DKMS_CHECKS) check-dkms-package
