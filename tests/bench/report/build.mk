$(BUILD)/tests/bench-report: $(call objects,tests/bench/report/report.cpp) $(TEST_SUPPORT) $(CORE)
	$(call link,$(LINK),$(CORE_LIBS))

# It writes recordings of ten million commands.
$(BUILD)/obj/tests/support/synthetic.cpp.o: CXXFLAGS := -O2

.PHONY: bench-report
bench-report: $(BUILD)/tests/bench-report $(GPUCOUNTER)
	$(Q)$< $(GPUCOUNTER)
BENCHES += bench-report
