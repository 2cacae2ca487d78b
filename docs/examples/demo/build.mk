# `make demo DEVICE=sim:gfx1100` picks the device.
DEMO := $(BUILD)/examples/demo

$(DEMO): $(call objects,docs/examples/demo/demo.c)
	$(call link,$(LINK),-lOpenCL)

.PHONY: run-demo
run-demo: all $(DEMO)
	$(Q)docs/examples/demo/run.sh $(BUILD) $(DEVICE)
