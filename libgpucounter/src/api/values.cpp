#include "api/values.hpp"

#include "api/boundary.hpp"

namespace gpuc::api {

Evaluator& Values::compiled(std::string_view name) {
    if (const auto found = evaluators_.find(name); found != evaluators_.end())
        return found->second;
    Evaluator evaluator(topology_, layout_, {std::string(name)});
    if (evaluator.values().size() != 1)
        fail(EINVAL, "{} stands for {} values; ask for one at a time", name, evaluator.values().size());
    // A program may make up formulas without end.
    constexpr size_t most_kept = 8192;
    if (evaluators_.size() == most_kept)
        evaluators_.clear();
    return evaluators_.emplace(name, std::move(evaluator)).first->second;
}

double Values::get(std::string_view name, const Row& row) {
    Evaluator& evaluator = compiled(name);
    const Value value = evaluator.evaluate(row.counts, row.context)[0];
    errno = 0;
    if (!value.measured()) {
        const bool noted = value.missing == Missing::not_counted && !row.note.empty();
        set_error(ENODATA, fmt::format("{} was not measured: {}", name,
                                       noted ? row.note : evaluator.reason(0, value)));
    }
    return value.number;
}

} // namespace gpuc::api
