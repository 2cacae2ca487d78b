GUEST_DKMS := $(BUILD)/tests/guest-dkms

$(GUEST_DKMS): $(call objects,tests/qemu/dkms/dkms.cpp) $(GUEST_SUPPORT) $(TEST_SUPPORT) $(CORE)
	$(call link,$(LINK) -Xlinker --no-gc-sections,-lcriterion $(CORE_LIBS))

DKMS_CHECKS := $(STOCK_SERIES:%=check-dkms-%)
.PHONY: $(DKMS_CHECKS)
$(DKMS_CHECKS): check-dkms-%: $(GUEST_DKMS) $(call guest_files,%)
	$(call say,GUEST,"DKMS on $*")
	$(Q)$(call boot,$*,dkms,/run/build/tests/guest-dkms --jobs 1 --verbose --filter '$(or $(FILTER),*/*)')
DEEP_CHECKS += $(DKMS_CHECKS)
