// Bottlenecks, each named in a sentence with its evidence. A value that was not measured is NaN, which
// passes no comparison, so the rules are written to fire only when a comparison holds.
#pragma once

#include "tools/report/model.hpp"

namespace gpuc::report {

// What the rules read, whichever columns are shown: pass it as InputOptions::extra_values.
Names finding_inputs();

// Launch-bound, transfer-bound and idle gaps.
std::vector<Finding> run_findings(const Report& report);
// About the kernels that matter, longest first.
std::vector<Finding> kernel_findings(const Report& report);

inline void add_findings(Report& report) {
    report.findings = run_findings(report);
    for (Finding& finding : kernel_findings(report))
        report.findings.push_back(std::move(finding));
}

} // namespace gpuc::report
