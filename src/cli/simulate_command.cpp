#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "command.hpp"
#include "model/rank_list.hpp"
#include "rankscope/strings.hpp"
#include "simulate/simulate.hpp"

namespace rankscope::cli {
namespace {

using simulation::Counters;
using simulation::Scenario;

/// An option that overrides one member of the scenario.
struct Setting {
  OptionSpec option;
  std::function<void(const Options&, Scenario&)> apply;
};

template <typename Integer>
Setting count(const std::string& name, Integer Scenario::*member, const char* help) {
  return {{name, OptionType::Integer, help}, [=](const Options& options, Scenario& scenario) {
            // Beyond these limits, a value is refused as too large or small in any case.
            using Limits = std::numeric_limits<int>;
            scenario.*member = static_cast<int>(
                std::clamp<std::int64_t>(options.integer(name), Limits::min(), Limits::max()));
          }};
}

Setting real(const std::string& name, double Scenario::*member, const char* help) {
  return {{name, OptionType::Real, help}, [=](const Options& options, Scenario& scenario) {
            scenario.*member = options.real(name);
          }};
}

Setting flag(const std::string& name, bool Scenario::*member, bool value, const char* help) {
  return {{name, OptionType::Flag, help},
          [=](const Options&, Scenario& scenario) { scenario.*member = value; }};
}

/// `names` are in the order of the enumeration, starting at `first`.
template <typename Enum>
Setting choice(const std::string& name, Enum Scenario::*member, Enum first,
               const std::vector<std::string>& names, const char* help) {
  return {{.name = name, .help = help, .choices = names},
          [=](const Options& options, Scenario& scenario) {
            const auto place =
                std::find(names.begin(), names.end(), options.text(name)) - names.begin();
            scenario.*member = static_cast<Enum>(static_cast<int>(first) + place);
          }};
}

std::vector<Setting> settings() {
  return {
      {{"seed", OptionType::Integer, "Seed of all noise"},
       [](const Options& options, Scenario& scenario) { scenario.seed = options.integer("seed"); }},
      count("tp", &Scenario::tensor, "Tensor-parallel size"),
      count("pp", &Scenario::pipeline, "Pipeline stages"),
      count("dp", &Scenario::data, "Data-parallel size"),
      count("ep", &Scenario::expert, "Expert-parallel size; above 1, a mixture of experts"),
      flag("pp_before_dp", &Scenario::pipelineBeforeData, true,
           "Number ranks tp-pp-dp, not tp-dp-pp"),
      count("chunks", &Scenario::chunks,
            "Model chunks on a stage; above 1, an interleaved pipeline"),
      count("microbatches", &Scenario::microbatches, "Microbatches in a step"),
      flag("send_receive", &Scenario::batchedExchange, false,
           "Use send and receive, not batchSendRecv"),
      flag("sequence_parallel", &Scenario::sequenceParallel, true,
           "Use allGather and reduceScatter in TP groups"),
      flag("overlap", &Scenario::overlapGradients, true,
           "Reduce gradients during the last backward pass"),
      count("layers", &Scenario::layers, "Transformer layers in a chunk"),
      count("hidden", &Scenario::hidden, "Hidden size"),
      count("sequence", &Scenario::sequence, "Tokens in a microbatch"),
      count("vocabulary", &Scenario::vocabulary, "Vocabulary size"),
      count("small_kernels", &Scenario::smallKernels, "Further small kernels in each layer"),
      real("dispatch_us", &Scenario::dispatchUs, "Host time to issue one kernel"),
      count("heavy_stage", &Scenario::heavyStage, "This stage holds one layer more"),
      real("sequence_spread", &Scenario::sequenceSpread,
           "Microbatches are up to this share shorter or longer"),
      real("expert_skew", &Scenario::expertSkew, "The busiest experts get this share more tokens"),
      real("kernel_noise", &Scenario::kernelNoise, "Relative deviation of kernel times"),
      real("host_spread", &Scenario::hostSpread, "Hosts' CPUs differ by up to this share"),
      real("clock_offset", &Scenario::clockOffsetMs, "Hosts' clocks differ by up to this many ms"),
      count("steps", &Scenario::steps, "Steps captured"),
      count("first_step", &Scenario::firstStep, "Number of the first step"),
      choice("format", &Scenario::format, DumpFormat::Db, {"db", "text"}, "Layout of the dumps"),
      choice("level", &Scenario::level, Level::Level0, {"0", "1", "2"}, "Profiler level"),
      choice("counters", &Scenario::counters, Counters::None, {"none", "main", "all"},
             "Pipe counters of the kernels"),
      flag("summaries_only", &Scenario::summariesOnly, true,
           "Write step and communication summaries only"),
      flag("no_trace", &Scenario::trace, false, "Leave out trace_view.json"),
      flag("no_metadata", &Scenario::metadata, false, "Leave out groups and parallel sizes"),
      flag("mstx", &Scenario::mstx, true, "Write MSTX ranges and marks (db only)"),
      flag("call_stacks", &Scenario::callStacks, true, "Write the Python stacks of PyTorch ops"),
      flag("device_info", &Scenario::deviceInfo, true, "Write each device's info.json"),
      {{.name = "absent_ranks", .help = "Write no dump for these ranks: 3,8-15"},
       [](const Options& options, Scenario& scenario) {
         scenario.absentRanks = parseRankList(options.text("absent_ranks"), "absent_ranks");
       }},
  };
}

std::vector<OptionSpec> simulateOptions() {
  std::vector<OptionSpec> options{
      {.name = "output_path",
       .help = "A new or empty folder for the dumps and truth.json",
       .required = true,
       .shortNames = "o"},
      {.name = "preset",
       .help = "The job to start from [demo]",
       .choices = simulation::presetNames()},
      {"random", OptionType::Integer,
       "Start from the small job, healthy or not, that this seed draws"},
      {"fault", OptionType::List, "A fault in place of the preset's; may be repeated"},
      {"healthy", OptionType::Flag, "Leave out the preset's fault"},
  };
  for (Setting& setting : settings()) options.push_back(std::move(setting.option));
  return options;
}

void refuseBoth(const Options& options, std::string_view one, std::string_view other) {
  if (!options.has(one) || !options.has(other)) return;
  throw UsageError(tr("--{} and --{} exclude each other", "--{} 与 --{} 不能同时使用", one, other),
                   tr("give one of them", "请只给出其中一个"));
}

Scenario scenarioOf(const Options& options) {
  refuseBoth(options, "preset", "random");
  refuseBoth(options, "fault", "healthy");
  Scenario scenario =
      options.has("random")
          ? simulation::randomScenario(options.integer("random"))
          : simulation::preset(options.has("preset") ? options.text("preset") : "demo");
  for (const Setting& setting : settings()) {
    if (options.has(setting.option.name)) setting.apply(options, scenario);
  }
  // A preset's fault names a rank of the preset's own layout.
  for (const char* name : {"fault", "healthy", "tp", "pp", "dp"}) {
    if (options.has(name)) scenario.faults.clear();
  }
  for (const std::string& fault : options.list("fault"))
    scenario.faults.push_back(simulation::parseFault(fault));
  return scenario;
}

int runSimulate(const Invocation& invocation) {
  const Scenario scenario = scenarioOf(invocation.options);
  const std::string folder = invocation.options.text("output_path");
  const simulation::Truth truth = simulation::simulate(scenario, folder);
  const auto say = [&](const Text& line) { fmt::print("{}\n", line.in(invocation.language)); };
  say(tr("Simulated {} ranks (TP {} x PP {} x DP {}) in {}; a step takes {:.1f} ms.",
         "已模拟 {} 个 rank（TP {} x PP {} x DP {}），写入 {}；每步耗时 {:.1f} ms。",
         scenario.ranks(), scenario.tensor, scenario.pipeline, scenario.data, folder,
         truth.stepUs / 1000));
  if (truth.verdicts.empty()) say(tr("No fault was put in.", "未注入故障。"));
  for (const simulation::TrueFinding& fault : truth.verdicts) {
    say(tr("Fault put in: {} {} ({}), costing {:.1f} ms a step.",
           "已注入故障：{} {}（{}），每步损失 {:.1f} ms。", fault.kind,
           fault.kind == "host" ? fault.hosts.front() : joinRanks(fault.ranks, "-"), fault.cause,
           fault.lostUsPerStep / 1000));
  }
  return 0;
}

const CommandRegistration registration({
    .name = "simulate",
    .summary = "Write the dumps of a simulated training job, with faults of known cost",
    .options = simulateOptions(),
    .examples =
        "A fault names rank=N, host=N or link=A-B, and a cause: compute, frequency, dispatch, gc "
        "or\n"
        "dataloader; for a link, bandwidth or retransmission. Its size is factor=F, ms=T (gc,\n"
        "dataloader, retransmission) or cost=PERCENT of the step. step=N limits it to one step.\n"
        "Giving --tp, --pp or --dp leaves out the preset's fault.\n\n"
        "Examples:\n"
        "  rankscope simulate -o DUMPS\n"
        "  rankscope simulate -o DUMPS --tp 4 --pp 2 --dp 4 --fault host=2,cause=dispatch,cost=10",
    .run = runSimulate,
});

}  // namespace
}  // namespace rankscope::cli
