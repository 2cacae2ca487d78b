#include "mailbox.hpp"

#include "base/error.hpp"
#include "tests/qemu/standin/mailbox.h"

#include <utility>

namespace gpuc::rig {

uint32_t Mailbox::read(uint32_t offset) {
    if (offset == RIG_MAILBOX_DATA) {
        uint32_t word = 0;
        reply_.erase(0, reply_.copy(reinterpret_cast<char*>(&word), sizeof word));
        return word;
    }
    std::erase(request_, '\0');
    try {
        reply_ = handler_(std::exchange(request_, {}));
    } catch (const Error& error) {
        reply_ = std::string("error: ") + error.what();
    }
    return reply_.size();
}

void Mailbox::write(uint32_t offset, uint32_t value) {
    if (offset == RIG_MAILBOX_DATA)
        request_.append(reinterpret_cast<const char*>(&value), sizeof value);
}

} // namespace gpuc::rig
