$(BUILD)/bench/accesses: $(call objects,tests/bench/device/accesses.cpp tests/unit/hw/reference.cpp) $(CORE)
	$(call link,$(LINK),$(CORE_LIBS))
$(BUILD)/bench/window: $(call objects,tests/bench/device/window.cpp tests/support/machine.cpp) $(CORE)
	$(call link,$(LINK),$(CORE_LIBS))

.PHONY: bench-accesses bench-window
bench-accesses: $(BUILD)/bench/accesses
	$(Q)$< ../shared/hardware/sequences
bench-window: $(BUILD)/bench/window
	$(Q)$<
BENCHES += bench-accesses bench-window
