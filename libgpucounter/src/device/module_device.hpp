// Counters through the kernel module, on a lease of our own or on a launcher's.
#pragma once

#include "device/cards.hpp"
#include "device/counter_device.hpp"
#include "device/module_port.hpp"

namespace gpuc {

// Takes the lease and the power hold. For measuring, it also proves that the counters run.
std::shared_ptr<CounterDevice> open_module(const Card& card, Purpose purpose);

std::shared_ptr<CounterDevice> open_borrowed(const std::string& address, LeaseFiles files);

// Null for another backend.
ModulePort* module_port_of(Device& device);

} // namespace gpuc
