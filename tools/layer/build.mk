LAYER := $(BUILD)/lib/gpucounter/libgpucounter_layer.so

# An RPATH, not a RUNPATH, so that LD_LIBRARY_PATH cannot pair the layer with another release's library.
# Debian's policy has every shared object name the C library, used or not.
$(LAYER): $(call objects,$(call sources,tools/layer)) $(LIBRARY)
	$(call link,$(LINK_GUEST) -z nodelete -Xlinker --disable-new-dtags -Xlinker -rpath='$$ORIGIN/..',\
		-Xlinker --no-as-needed -lc)

PRODUCTS += $(LAYER)
