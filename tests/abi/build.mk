.PHONY: check-abi
check-abi: $(LIBRARY)
	$(Q)tests/abi/check.sh $(abspath $(LIBRARY)) $(SANITIZE_FLAGS)
CHECKS += check-abi

# For clang-tidy.
ABI_OBJECTS := $(call objects,tests/abi/version1.c)
