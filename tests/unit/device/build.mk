# The tests reach the very model that the library loads.
$(BUILD)/tests/unit-device: $(SIM_MODEL)
$(BUILD)/tests/unit-device: private LDFLAGS += -Xlinker -rpath='$$ORIGIN/../lib/gpucounter'
