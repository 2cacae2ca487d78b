# The shared model, so that the tests meet the same one as the library and the plugin.
$(BUILD)/tests/unit-sim: $(SIM_MODEL) $(SIM_LAYOUT_OBJECTS)
$(BUILD)/tests/unit-sim: private LDFLAGS += -Xlinker -rpath='$$ORIGIN/../lib/gpucounter'
check-unit-sim: $(SIM_PLUGIN)
