# Packing fresh scalars into vectors makes each dispatch wait for its own stores.
$(BUILD)/obj/libgpucounter/src/trace/%.o: FLAGS += -fno-tree-slp-vectorize
