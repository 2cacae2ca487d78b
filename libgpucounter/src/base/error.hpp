#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>

namespace gpuc {

// The one exception type. Its text says what failed and, where there is one, the cure.
class Error : public std::runtime_error {
public:
    Error(int code, const std::string& message) : std::runtime_error(message), code_(code) {}

    // A positive errno.
    int code() const noexcept { return code_; }

private:
    int code_;
};

// The C locale's text for an errno.
std::string errno_text(int code);

template <typename... Args>
[[noreturn]] void fail(int code, fmt::format_string<Args...> message, Args&&... args) {
    throw Error(code, fmt::format(message, std::forward<Args>(args)...));
}

// Throws "<message>: <text of errno>".
template <typename... Args>
[[noreturn]] void fail_errno(fmt::format_string<Args...> message, Args&&... args) {
    const int code = errno;
    throw Error(code, fmt::format(message, std::forward<Args>(args)...) + ": " + errno_text(code));
}

// Writes "gpucounter: <message>" as a line of standard error, past the program's stdio buffers.
void warn(std::string_view message) noexcept;

} // namespace gpuc
