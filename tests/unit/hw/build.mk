$(BUILD)/tests/unit-hw: $(SIM_MODEL_ARCHIVE)
