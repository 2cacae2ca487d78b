$(BUILD)/bench/catalog: $(call objects,tests/bench/catalog/catalog.cpp tests/support/machine.cpp) $(CORE)
	$(call link,$(LINK),$(CORE_LIBS))

.PHONY: bench-catalog
bench-catalog: $(BUILD)/bench/catalog
	$(Q)$<
BENCHES += bench-catalog
