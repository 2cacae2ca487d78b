#pragma once

#include <cstdint>
#include <string>

namespace gpuc::render {

// A "label: 42%" line on standard error, if that is a terminal and the work has taken long enough to be
// noticed. It is erased at the end.
class Progress {
public:
    // Pass `wanted = false` while other output goes to the same terminal.
    explicit Progress(std::string label, bool wanted = true);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    // `share` runs from 0 to 1. Reads the clock, so call it per batch of work.
    void update(double share);

private:
    std::string label_;
    bool enabled_;
    bool drawn_ = false;
    uint64_t next_ns_;
};

} // namespace gpuc::render
