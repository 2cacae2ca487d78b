#pragma once

#include "device/counter_device.hpp"

namespace gpuc {

// Opens a card that may not have passed the self-test, or a simulated one, with every access logged. It
// touches no register, and open_device gives the same object while it lives.
std::shared_ptr<CounterDevice> open_for_selftest(std::string_view name);

} // namespace gpuc
