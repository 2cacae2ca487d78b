#include "tools/formats/code_text.hpp"

#include "tools/analyze/text.hpp"
#include "tools/formats/text.hpp"
#include "tools/render/text.hpp"

namespace gpuc::formats {

std::string code_summary_text(const report::KernelCode& code, size_t width) {
    if (!code.kernel)
        return render::paragraph("Not available: " + code.failure, width);
    return analyze::summary_text(*code.kernel, code.launch, width) + '\n' +
           (code.gap ? analyze::gap_text(*code.gap, width)
                     : render::paragraph("No prediction to compare with (" + code.no_gap + ").", width));
}

void write_code_text(render::Output& out, const report::KernelCode& code, bool with_isa, bool with_ir) {
    write_heading(out, "Code of " + code.group->title);
    out.write(code_summary_text(code, out.width()));
    if (code.kernel && with_ir) {
        write_heading(out, "LLVM IR of " + code.group->title);
        out.write(analyze::ir_text(*code.kernel));
    }
    if (code.kernel && with_isa) {
        write_heading(out, "ISA of " + code.group->title, code.kernel->origin);
        out.write(analyze::listing_text(*code.kernel));
    }
}

} // namespace gpuc::formats
