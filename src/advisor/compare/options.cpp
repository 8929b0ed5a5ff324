#include <limits>

#include "advisor/compare/comparison.hpp"
#include "rankscope/baseline.hpp"

namespace rankscope::advisor {

const std::vector<OptionSpec>& benchmarkOptions() {
  static const std::vector<OptionSpec> options{
      {.name = "benchmark_profiling_path",
       .help = "Dumps to compare with, rank by rank, or a PyTorch GPU trace",
       .shortNames = "bp,benchmark_path"},
      {"benchmark_rank", OptionType::Integer,
       "Compare with this rank of the benchmark or, without -bp, of the same dumps"},
      {"benchmark_step_id", OptionType::Integer, "Compare with this step of the benchmark"},
      {.name = "group_by",
       .help = "Add up kernels by type, by name and input shapes, or by the framework operator "
               "that issued them [type; op against a GPU]",
       .choices = {"type", "name", "op"}}};
  return options;
}

const std::vector<OptionSpec>& selectionOptions() {
  static const std::vector<OptionSpec> options{
      {.name = "subject",
       .help = "What to compare",
       .defaultValue = "all",
       .choices = {"all", "kernels", "apis"}},
      {"min_spread", OptionType::Real,
       "Without a benchmark, leave out stages whose ranks differ by less than this part", "0"}};
  return options;
}

std::optional<Settings> benchmarkOf(const Settings& settings) {
  const Options& options = settings.options;
  Settings benchmark{.input = options.text("benchmark_profiling_path"),
                     .force = settings.force,
                     .optionNames = baselineOptionNames()};
  if (options.has("benchmark_step_id")) benchmark.step = options.integer("benchmark_step_id");
  if (options.has("benchmark_rank")) {
    const std::int64_t rank = options.integer("benchmark_rank");
    if (rank < 0 || rank > std::numeric_limits<int>::max()) {
      throw UsageError(tr("--benchmark_rank cannot be {}", "--benchmark_rank 不能为 {}", rank),
                       tr("give a rank's id", "请指定 rank 编号"));
    }
    benchmark.ranks = {static_cast<int>(rank)};
  }
  if (options.has("benchmark_profiling_path")) return benchmark;
  if (benchmark.ranks.empty() && !benchmark.step) return std::nullopt;

  benchmark.input = settings.input;
  benchmark.moreInputs = settings.moreInputs;
  benchmark.capture = settings.capture;
  if (!benchmark.step) benchmark.step = settings.step;
  if (benchmark.ranks.empty()) benchmark.ranks = settings.ranks;
  return benchmark;
}

}  // namespace rankscope::advisor
