#pragma once

#include <functional>
#include <string>

namespace gpuc::doctor {

enum class Status : char { ok, warning, broken };

// A link of doctor's chain, or a stage of the self-test.
struct Finding {
    Status status = Status::ok;
    std::string name;
    std::string text; // what was seen or, if something is wrong, what and its cure
};

// Findings are told one by one, as some take seconds and a stage may never return.
using Tell = std::function<void(const Finding&)>;

// Lines that end with a line break. A command in backquotes is never broken, so that it can be copied.
std::string render(const Finding& finding, size_t width);

// An error's text without the "<device>: " that begins it.
std::string without_device(std::string_view message, std::string_view device);

} // namespace gpuc::doctor
