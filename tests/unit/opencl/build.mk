# The meter's tests open the simulated card.
check-unit-opencl: $(SIM_MODEL)
