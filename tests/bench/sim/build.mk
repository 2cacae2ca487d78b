$(BUILD)/tests/bench-sim: $(call objects,tests/bench/sim/sim.cpp) $(CORE)
	$(call link,$(LINK),-lOpenCL $(CORE_LIBS))

.PHONY: bench-sim
bench-sim: $(BUILD)/tests/bench-sim $(SIM_PLUGIN)
	$(Q)$<
BENCHES += bench-sim
