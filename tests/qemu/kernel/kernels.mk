# The guest's kernels. $(KERNELS)/SERIES holds vmlinuz, build (for make -C), vmlinux.btf and release,
# which is the file to depend on. Checkouts can share one folder: KERNELS=PATH.
KERNELS ?= $(abspath build/kernels)
STOCK_SERIES := 6.1 6.12

$(STOCK_SERIES:%=$(KERNELS)/%/release): $(KERNELS)/%/release:
	$(call say,FETCH,"Linux $*")
	$(Q)tests/qemu/kernel/stock.sh $(KERNELS) $*

$(KERNELS)/debug/release: tests/qemu/kernel/debug.config
	$(call say,BUILD,"Linux with KASAN and lockdep")
	$(Q)tests/qemu/kernel/debug.sh $(KERNELS) $(JOBS)

.PHONY: kernels debug-kernel
kernels: $(STOCK_SERIES:%=$(KERNELS)/%/release)
debug-kernel: $(KERNELS)/debug/release
