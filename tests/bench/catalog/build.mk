$(BUILD)/bench/catalog: $(call objects,tests/bench/catalog/catalog.cpp tests/support/machine.cpp) $(CORE)
	$(call link,$(LINK),-lOpenCL $(CORE_LIBS))

.PHONY: bench-catalog
bench-catalog: $(BUILD)/bench/catalog $(BUILD)/tests/libnull_driver.so
	$(Q)OCL_ICD_VENDORS=$(abspath $(BUILD))/tests/libnull_driver.so $<
BENCHES += bench-catalog
