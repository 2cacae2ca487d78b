check-cli-manual: $(BUILD)/examples/demo
