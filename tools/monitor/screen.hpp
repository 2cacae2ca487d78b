#pragma once

#include "tools/monitor/dashboard.hpp"

struct screen;

namespace gpuc::monitor {

// The terminal under ncurses, which is put back as it was at the end.
class Screen {
public:
    static constexpr int no_key = -1;

    // Throws if $TERM is unknown.
    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    size_t width() const;
    void draw(const std::vector<Line>& lines, const std::string& footer);

    // Waits for a key, up to a deadline by now_ns(). A change of size counts as one.
    int read_key(uint64_t deadline_ns);

private:
    ::screen* screen_;
};

} // namespace gpuc::monitor
