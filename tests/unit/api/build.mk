# The tests feed the very model that the library loads.
$(BUILD)/tests/unit-api: $(SIM_MODEL)
$(BUILD)/tests/unit-api: private LDFLAGS += -Xlinker -rpath='$$ORIGIN/../lib/gpucounter'
check-unit-api: $(BUILD)/lib/gpucounter/libgpucounter-oclgrind.so
