#include "tools/render/progress.hpp"

#include "base/clock.hpp"
#include "tools/render/text.hpp"

#include <unistd.h>

#include <cstdio>

namespace gpuc::render {
namespace {

constexpr uint64_t interval_ns = 200'000'000;

} // namespace

Progress::Progress(std::string label, bool wanted)
    : label_(std::move(label)), enabled_(wanted && isatty(STDERR_FILENO) != 0),
      next_ns_(now_ns() + interval_ns) {}

Progress::~Progress() {
    if (drawn_)
        std::fputs("\r\033[K", stderr);
}

void Progress::update(double share) {
    if (!enabled_ || now_ns() < next_ns_)
        return;
    next_ns_ = now_ns() + interval_ns;
    drawn_ = true;
    std::fprintf(stderr, "\r%s: %d%%\033[K", printable(label_).c_str(), static_cast<int>(100 * share));
}

} // namespace gpuc::render
