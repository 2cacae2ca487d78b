// Any NAMES either get a message, or plan and evaluate to numbers and reasons.
#include "base/error.hpp"
#include "base/text.hpp"
#include "catalog/evaluator.hpp"
#include "catalog/plan.hpp"

#include <cmath>
#include <cstdlib>

using namespace gpuc;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    if (text.find('@') != std::string_view::npos || lowercase(text).find(".txt") != std::string::npos)
        return -1; // may name a file
    static const BlockCapacity blocks[] = {
        {"GRBM", 1, 1, 37, 0}, {"SQ", 8, 4}, {"TA", 2, 8}, {"TCP", 4, 8}, {"TCC", 4, 4}};
    Plan plan;
    try {
        plan = make_plan(Catalog::of("gfx9"), split_names(text), blocks);
    } catch (const Error&) {
        return 0;
    }

    const Topology topology = {.generation = "gfx9", .chip = {}, .compute_units = 8, .wave_size = 64};
    Evaluator evaluator(topology, plan.layout, plan.layout.requested);
    const std::vector<uint64_t> row(plan.layout.width(), size % 7);
    for (const Value& value : evaluator.evaluate(row, {.duration_ns = 1}))
        if (value.measured() != std::isfinite(value.number))
            std::abort();
    Totals totals;
    evaluator.add(totals, row);
    evaluator.summarize(totals);
    return 0;
}
