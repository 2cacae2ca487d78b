$(BUILD)/tests/bench-analyze: $(call objects,tests/bench/analyze/analyze.cpp) $(TEST_SUPPORT) $(TOOLS) $(CORE)
	$(call link,$(LINK),$(TOOLS_LIBS))

.PHONY: bench-analyze
bench-analyze: $(BUILD)/tests/bench-analyze $(GPUCOUNTER)
	$(Q)$< $(GPUCOUNTER) tests/fixtures/analyze
BENCHES += bench-analyze
