#pragma once

#include "catalog/plan.hpp"
#include "tools/list/entries.hpp"
#include "tools/render/output.hpp"

namespace gpuc::list {

// This machine's Radeons with what each offers, and the simulated ones.
void show_devices(render::Output& out);

// A table for each kind among the entries.
void show_tables(render::Output& out, const std::vector<Entry>& entries);

// All that is known of one entry.
void show_in_full(render::Output& out, const Entry& entry, const Catalogs& catalogs);

void show_plan(render::Output& out, const Plan& plan);

void show_json(render::Output& out, const std::vector<Entry>& entries);

// The page docs/metrics.md.
void show_markdown(render::Output& out, const std::vector<Entry>& entries, const Catalogs& catalogs);

} // namespace gpuc::list
