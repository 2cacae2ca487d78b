// Reads the embedded files of libgpucounter/data. For catalog.cpp.
#pragma once

#include "catalog/catalog.hpp"

namespace gpuc {

// The place in Catalog::generations(). Throws if there is none.
size_t generation_index(std::string_view generation);

Confidence confidence_of(size_t agreeing_sources);

std::vector<Event> load_events(std::string_view generation);
std::vector<Metric> load_metrics(std::string_view generation);
// With every member, also those that the generation lacks.
std::vector<Group> load_groups(std::string_view generation);

} // namespace gpuc
