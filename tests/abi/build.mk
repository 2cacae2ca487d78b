.PHONY: check-abi
check-abi: $(LIBRARY)
	$(Q)tests/abi/check.sh $(abspath $(LIBRARY)) $(SANITIZE_FLAGS)
CHECKS += check-abi
