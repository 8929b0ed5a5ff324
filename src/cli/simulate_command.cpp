#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "command.hpp"
#include "model/rank_list.hpp"
#include "rankscope/strings.hpp"
#include "simulate/simulate.hpp"

namespace rankscope::cli {
namespace {

using simulation::Barrier;
using simulation::Counters;
using simulation::Naming;
using simulation::Scenario;
using simulation::Twins;
using simulation::Workload;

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

std::vector<std::string> listOf(const auto& names) {
  return {names.begin(), names.end()};
}

std::vector<Setting> settings() {
  return {
      {{"seed", OptionType::Integer, "Seed of all noise"},
       [](const Options& options, Scenario& scenario) { scenario.seed = options.integer("seed"); }},
      choice("workload", &Scenario::workload, Workload::Megatron,
             listOf(simulation::kWorkloadNames),
             "What the job does; only megatron has pipeline stages"),
      count("tp", &Scenario::tensor, "Tensor-parallel size"),
      count("pp", &Scenario::pipeline, "Pipeline stages"),
      count("dp", &Scenario::data, "Data-parallel size"),
      count("ep", &Scenario::expert, "Expert-parallel size; above 1, a mixture of experts"),
      flag("pp_before_dp", &Scenario::pipelineBeforeData, true,
           "Number ranks tp-pp-dp, not tp-dp-pp"),
      flag("dp_before_tp", &Scenario::dataBeforeTensor, true,
           "Number ranks dp-tp-pp, so that TP groups cross hosts"),
      count("chunks", &Scenario::chunks,
            "Model chunks on a stage; above 1, an interleaved pipeline"),
      count("microbatches", &Scenario::microbatches, "Microbatches in a step"),
      flag("send_receive", &Scenario::batchedExchange, false,
           "Use send and receive, not batchSendRecv"),
      flag("sequence_parallel", &Scenario::sequenceParallel, true,
           "Use allGather and reduceScatter in TP groups"),
      flag("overlap", &Scenario::overlapGradients, true,
           "Reduce gradients during the last backward pass"),
      choice("barrier", &Scenario::barrier, Barrier::None, listOf(simulation::kBarrierNames),
             "The hosts wait for each other once a step, outside any communication op"),
      flag("fused", &Scenario::fused, true, "Use MC2 and MoeDistribute kernels in forward passes"),
      count("layers", &Scenario::layers, "Transformer layers in a chunk"),
      count("hidden", &Scenario::hidden, "Hidden size"),
      count("sequence", &Scenario::sequence,
            "Tokens in a microbatch; in decoding, the longest context"),
      count("documents", &Scenario::documents, "Documents packed into a microbatch, on average"),
      flag("balanced_packing", &Scenario::balancedPacking, true,
           "Give attention the same work in every packed microbatch"),
      count("requests", &Scenario::requests, "Requests that a replica decodes in one step"),
      count("vocabulary", &Scenario::vocabulary, "Vocabulary size"),
      count("small_kernels", &Scenario::smallKernels, "Further small kernels in each layer"),
      real("dispatch_us", &Scenario::dispatchUs, "Host time to issue one kernel"),
      flag("fixed_segments", &Scenario::expandableSegments, false,
           "Run the allocator without expandable segments"),
      count("heavy_stage", &Scenario::heavyStage, "This stage holds one layer more"),
      real("sequence_spread", &Scenario::sequenceSpread,
           "Microbatches are up to this share shorter or longer"),
      real("expert_skew", &Scenario::expertSkew, "The busiest experts get this share more tokens"),
      real("kernel_noise", &Scenario::kernelNoise, "Relative deviation of kernel times"),
      real("host_spread", &Scenario::hostSpread, "Hosts' CPUs differ by up to this share"),
      real("clock_offset", &Scenario::clockOffsetMs, "Hosts' clocks differ by up to this many ms"),
      real("process_spread", &Scenario::processSpread,
           "Relative deviation of host call times between ranks"),
      real("host_jitter", &Scenario::hostJitter,
           "Relative deviation of host call times between steps"),
      real("link_spread", &Scenario::linkSpread, "Relative deviation of bandwidth between links"),
      real("routing_noise", &Scenario::routingNoise, "Relative deviation of the experts' loads"),
      real("tail", &Scenario::tail, "Chance that a kernel, call or transfer takes far longer"),
      real("short_gc_ms", &Scenario::shortGcMs, "Longest ordinary garbage collection"),
      real("contention", &Scenario::contention,
           "Vector kernels take this share longer under a transfer"),
      real("ring_coupling", &Scenario::ringCoupling,
           "Share of a slow link's delay that the next link of its ring inherits"),
      real("warm_up_ms", &Scenario::warmUpMs,
           "In the first step, each rank allocates for up to this long"),
      count("megahertz", &Scenario::megahertz, "Rated clock of the AI Cores"),
      flag("ub", &Scenario::unifiedBus, true, "Join a host's devices by UB, not HCCS"),
      choice("twins", &Scenario::twins, Twins::None, listOf(simulation::kTwinNames),
             "List such a kernel beside each collective"),
      count("steps", &Scenario::steps, "Steps captured"),
      count("first_step", &Scenario::firstStep, "Number of the first step"),
      flag("no_step_marks", &Scenario::stepMarks, false, "Capture without marking the steps"),
      count("stagger", &Scenario::stagger, "Hosts begin to capture up to this many steps apart"),
      count("late_rank", &Scenario::lateRank, "This rank opens its profiler late"),
      real("late_ms", &Scenario::lateMs, "By this long"),
      {{.name = "producer",
        .help = "The profiler that writes the dumps",
        .choices = {"pytorch", "mindspore", "msmonitor"}},
       [](const Options& options, Scenario& scenario) {
         for (const Producer producer :
              {Producer::PyTorch, Producer::MindSpore, Producer::MsMonitor}) {
           if (equalsIgnoringCase(nameOf(producer), options.text("producer")))
             scenario.producer = producer;
         }
       }},
      flag("graph_mode", &Scenario::graphMode, true, "Run MindSpore at jit_level O2"),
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
      flag("system_counters", &Scenario::systemCounters, true,
           "Sample the port, the device memory and the CPUs (db only)"),
      flag("serving_roles", &Scenario::servingRoles, true,
           "Give expert groups the roles ep and mc2, not exp"),
      choice("names", &Scenario::naming, Naming::Hosts, listOf(simulation::kNamingNames),
             "Name the folders after these; containers share one host name"),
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
      {.name = "family",
       .help = "With --random, the kind of job to draw",
       .choices = simulation::familyNames()},
      {"idle", OptionType::Real,
       "Seek the --dispatch_us at which devices idle for this percentage of the step"},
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
  refuseBoth(options, "idle", "dispatch_us");
  if (options.has("family") && !options.has("random")) {
    throw UsageError(tr("--family needs a seed", "--family 需要一个种子"),
                     tr("add --random SEED", "请加上 --random SEED"));
  }
  Scenario scenario =
      options.has("random")
          ? simulation::randomScenario(options.integer("random"), options.text("family"))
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
  if (options.has("idle"))
    scenario.dispatchUs = simulation::dispatchForIdleShare(scenario, options.real("idle") / 100);
  return scenario;
}

std::string culpritOf(const simulation::TrueFinding& fault) {
  if (fault.kind == "all") return fault.kind;
  if (fault.kind == "network") return fmt::format("network {}", fmt::join(fault.hosts, ", "));
  return fault.kind + " " +
         (fault.kind == "host" ? fault.hosts.front() : joinRanks(fault.ranks, "-"));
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
  std::vector<simulation::TrueFinding> faults = truth.verdicts;
  faults.insert(faults.end(), truth.shared.begin(), truth.shared.end());
  if (faults.empty()) say(tr("No fault was put in.", "未注入故障。"));
  for (const simulation::TrueFinding& fault : faults) {
    say(tr("Fault put in: {} ({}), costing {:.1f} ms a step.",
           "已注入故障：{}（{}），每步损失 {:.1f} ms。", culpritOf(fault), fault.cause,
           fault.lostUsPerStep / 1000));
  }
  return 0;
}

const CommandRegistration registration({
    .name = "simulate",
    .summary = "Write the dumps of a simulated job, with faults of known cost",
    .options = simulateOptions(),
    .examples =
        "A fault names a target, a cause and a size.\n"
        "  rank=N, host=N or all: compute, frequency, thermal, memory, dispatch or neighbour, "
        "with\n"
        "    factor=F; gc, dataloader, allocator, compile or checkpoint, with ms=T\n"
        "  link=A-B, port=RANK, uplink=HOST, switch=HOST-HOST or all: bandwidth, with factor=F\n"
        "  link=A-B: retransmission, with ms=T\n"
        "cost=PERCENT of the step may replace the size. step=N limits a fault to that step, and\n"
        "every=N to one step in N.\n"
        "Giving --tp, --pp or --dp leaves out the preset's fault.\n\n"
        "Examples:\n"
        "  rankscope simulate -o DUMPS\n"
        "  rankscope simulate -o DUMPS --tp 4 --pp 2 --dp 4 --fault host=2,cause=dispatch,cost=10",
    .run = runSimulate,
});

}  // namespace
}  // namespace rankscope::cli
