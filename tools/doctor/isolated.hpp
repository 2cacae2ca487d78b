#pragma once

#include <functional>
#include <string>

namespace gpuc::doctor {

// Runs `work` in a forked child, and returns its result. Throws what it threw, or that it crashed or hung.
// What the child prints is dropped. The caller must have no other threads.
std::string isolated(const std::function<std::string()>& work);

} // namespace gpuc::doctor
