# The kernel's x86 headers serve both widths, so 32-bit code that uses no libc needs no multilib.
FLAGS_32 = -m32 -ffreestanding -I. -isystem /usr/include/$(shell $(CC) -print-multiarch)

.PHONY: check-ioctl-layout
check-ioctl-layout: tests/abi/ioctl/layout.c
	$(Q)$(CC) -fsyntax-only -Wpadded -Werror -I. $<
	$(Q)$(CC) -fsyntax-only -Wpadded -Werror $(FLAGS_32) $<
CHECKS += check-ioctl-layout
