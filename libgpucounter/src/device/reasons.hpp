// The module's reason codes in words, each with its cure.
#pragma once

#include "base/error.hpp"
#include "device/device.hpp"

namespace gpuc {

// "<device>: <what failed> (<detail>); <cure>".
Error error_for(gpuc_reason reason, std::string_view device, std::string_view detail = {});

// Throws that error unless the reason is GPUC_REASON_NONE.
void check(gpuc_reason reason, std::string_view device);

Error no_module_error(std::string_view device);
Error no_permission_error(std::string_view device);

// What a failed START or READ means for a window.
Problem problem_for(gpuc_reason reason);

} // namespace gpuc
