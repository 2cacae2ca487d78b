# The scripts start make themselves, as a user would, and so get none of this one's flags.
INSTALL_CHECKS := check-install check-install-clone check-install-packages check-install-readme
.PHONY: $(INSTALL_CHECKS)

check-install: all
	$(Q)MAKEFLAGS= tests/install/prefix.sh '$(BUILD)'
check-install-clone:
	$(Q)env -u MAKEFLAGS -u MAKELEVEL tests/install/clone.sh
check-install-packages: build-deb
	$(Q)tests/install/packages.sh '$(BUILD)'
check-install-readme:
	$(Q)tests/install/readme.sh '$(BUILD)'

CHECKS += check-install
DEEP_CHECKS += $(filter check-install-%,$(INSTALL_CHECKS))
