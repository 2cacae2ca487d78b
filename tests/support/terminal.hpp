#pragma once

#include "base/file.hpp"

#include <sys/types.h>

#include <vector>

namespace gpuc::test {

// The built gpucounter, running on a pseudo-terminal of 80 x 24.
class Terminal {
public:
    explicit Terminal(std::vector<std::string> arguments, const std::vector<std::string>& env = {});
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal();

    void type(std::string_view keys) const;
    void send_signal(int signal) const;
    // Reads on until the text appears. Throws if the program ends first, or two minutes pass.
    void await(std::string_view text);
    // Reads to the end, and gives the exit status.
    int finish();
    // What was read after the text last awaited.
    const std::string& rest() const { return unseen_; }

private:
    bool read_more();

    Fd master_;
    pid_t child_;
    std::string unseen_;
};

} // namespace gpuc::test
