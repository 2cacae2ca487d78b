#include "trace/marks.hpp"

#include "api/boundary.hpp"

#include <gpucounter.h>

using namespace gpuc;
using namespace gpuc::api;

int gpuc_range_push(const char* name) {
    return guarded([&] { trace::push_range(required(name, "the name")); });
}

int gpuc_range_pop(void) {
    return guarded(trace::pop_range);
}

int gpuc_pause(void) {
    return guarded([] { trace::set_paused(true); });
}

int gpuc_resume(void) {
    return guarded([] { trace::set_paused(false); });
}
