#include "base/text.hpp"
#include "tests/support/csv.hpp"
#include "tests/support/support.hpp"

#include <algorithm>
#include <cmath>

using namespace gpuc;

namespace {

std::string fixture(std::string_view name) {
    return test::source_path(fmt::format("tests/fixtures/import/{}", name));
}

struct Imported {
    explicit Imported(const std::string& csv, std::vector<std::string> options = {}) {
        options.insert(options.begin(), {"import", csv, "-o", path});
        const Captured result = test::gpucounter(options);
        assert_status(result, 0);
        messages = result.err;
    }

    // These columns of the export, with a bar after each row.
    std::string columns(std::string_view titles, const std::vector<std::string>& options = {}) const {
        std::string text;
        for (const test::CsvRow& row : test::exported_rows(path, options)) {
            for (const std::string_view title : split(titles, ' '))
                text += row.at(std::string(title)) + ' ';
            text.back() = '|';
        }
        return text;
    }

    std::string exported(std::vector<std::string> options) const {
        options.insert(options.begin(), {"export", path});
        return test::gpucounter(options).out;
    }

    TempDir folder;
    std::string path = folder / "imported.data";
    std::string messages;
};

} // namespace

Test(import, rocprof_s_raw_counters_feed_our_metrics) {
    const Imported imported(fixture("rocprof.csv"), {"--chip", "gfx906"});
    expect_equal(
        imported.columns(
            "id name global_size local_size start_ns duration_ns Wavefronts L2CacheHit FetchSize"),
        "1 scale(float*, int) 1048576 256 0 20480 16384 75 4096.5|2 blur 65536 64 40000 5000 1024 25 256.25|"
        "3 scale(float*, int) 1048576 256 60000 20000 16384 25 4097|");
    expect_contains(imported.columns("FetchBandwidth"), "|52.48|");
    assert_status(test::gpucounter({"diff", imported.path, imported.path}), 0);
}

Test(import, without_a_chip_counters_stay_raw_and_it_says_so) {
    const Imported imported(fixture("rocprof.csv"));
    expect_contains(imported.messages, "--chip");
    expect_equal(imported.columns("TCC_HIT"), "30000|500|10000|");
}

Test(import, rocprofv3_s_rows_are_joined_and_its_agent_gives_the_topology) {
    expect_equal(Imported(fixture("41_counter_collection.csv"))
                     .columns("name pid duration_ns MeanWavesPerCU MemUnitBusy GRBM_GUI_ACTIVE"),
                 "void sum<float>(float*, int) 41 2000 2 0.25 1000|fill(int*) 41 500   400|");
}

Test(import, codexl) {
    expect_equal(
        Imported(fixture("codexl.csv"))
            .columns("name global_size local_size start_ns duration_ns Wavefronts VALUBusy L2CacheHit"),
        "transpose 1024x768 16x16  123450 12288 8.25 49.9|reduce 4096   1500000 64  75|");
}

Test(import, stream_profiler_also_as_we_write_it_for_spreadsheets) {
    const Imported first(fixture("stream-profiler.csv"));
    const std::string titles = "kind global_size bytes duration_ns ALU Wavefronts";
    expect_equal(first.columns(titles),
                 "write  4096   |kernel 512x512  22999920 120.5 4096|read  1048576   |");
    write_file(first.folder / "again.csv", first.exported({"--format", "stream-profiler", "--spreadsheet"}));
    expect_equal(Imported(first.folder / "again.csv").columns(titles), first.columns(titles));
}

Test(import, our_own_csv_comes_back_byte_for_byte) {
    const Imported first(fixture("gpucounter.csv"));
    write_file(first.folder / "again.csv", first.exported({"--format", "csv", "--spreadsheet"}));
    std::string text = Imported(first.folder / "again.csv").exported({"--format", "csv"});
    std::erase(text, '\r');
    expect_equal(text, read_file(fixture("gpucounter.csv")));
}

Test(import, a_refusal_harms_neither_input_nor_output) {
    const TempDir folder;
    write_file(folder / "in.csv", "KernelName;X\nk;1.234\n");
    write_file(folder / "out", "earlier");
    assert_status(test::gpucounter({"import", folder / "in.csv", "-o", folder / "out"}), 2);
    assert_status(
        test::gpucounter({"import", folder / "in.csv", "-o", folder / "./in.csv", "--decimal-mark", "point"}),
        2);
    expect_equal(read_file(folder / "out"), "earlier");
    expect_equal(read_file(folder / "in.csv"), "KernelName;X\nk;1.234\n");
}

Test(import, the_real_captures_give_their_known_metrics) {
    for (const auto& [chip, fetched] : {std::pair("gfx908", 8208.75), std::pair("gfx90a", 8192.88)}) {
        const Imported imported(test::reference_path(fmt::format("captures/vcopy-{}/pmc_perf.csv", chip)));
        cr_expect(imported.columns("Wavefronts VALUInsts SALUInsts VALUUtilization WriteSize")
                      .starts_with("16384 10 3 100 8192|"));
        cr_expect_leq(std::abs(std::stod(imported.columns("FetchSize")) - fetched), 0.01);
        cr_expect(imported.columns("TCC_EA_WRREQ[31]", {"-e", "TCC_EA_WRREQ[*]"}).starts_with("4096|"));
    }
}

Test(import, the_mi100_capture_gives_a_memory_side_finding) {
    const Imported imported(test::reference_path("captures/vcopy-gfx908/pmc_perf.csv"));
    const Captured report = test::gpucounter({"report", imported.path}, {.env = {"COLUMNS=400"}});
    expect_contains(report.out, "is bound by memory");
}

Test(import, the_real_stream_profiler_file) {
    const Imported imported(test::reference_path("captures/stream-profiler-2010.csv"));
    expect_contains(imported.columns("kind name bytes duration_ns ALUPacking"),
                    "write BufHostToDevice 617604  |kernel diagSpMV  18939730 71.99|");
}
