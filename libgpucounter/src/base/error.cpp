#include "base/error.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

namespace gpuc {

std::string errno_text(int code) {
    const char* text = strerrordesc_np(code);
    return text ? text : fmt::format("error {}", code);
}

void warn(std::string_view message) noexcept {
    const int saved = errno;
    const auto part = [](std::string_view text) {
        return iovec{const_cast<char*>(text.data()), text.size()};
    };
    const iovec parts[] = {part("gpucounter: "), part(message), part("\n")};
    [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, parts, 3);
    errno = saved;
}

} // namespace gpuc
