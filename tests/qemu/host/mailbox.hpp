#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace gpuc::rig {

// The host's end of standin/mailbox.h.
class Mailbox {
public:
    // An Error that the handler throws becomes the reply "error: <its text>".
    using Handler = std::function<std::string(const std::string& request)>;

    explicit Mailbox(Handler handler) : handler_(std::move(handler)) {}

    uint32_t read(uint32_t offset);
    void write(uint32_t offset, uint32_t value);

private:
    Handler handler_;
    std::string request_, reply_;
};

} // namespace gpuc::rig
