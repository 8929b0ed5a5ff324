#include "advisor/compare/detail/choices.hpp"

#include <yaml-cpp/yaml.h>

namespace rankscope::advisor {
namespace {

constexpr std::int64_t kFewestKernels = 4;

/// A Python dictionary of strings is a YAML mapping too.
std::map<std::string, std::string> parseNames(const std::string& text) {
  try {
    const YAML::Node names = YAML::Load(text);
    const auto isName = [](const auto& entry) { return entry.second.IsScalar(); };
    if (names.IsMap() && std::all_of(names.begin(), names.end(), isName)) {
      return names.as<std::map<std::string, std::string>>();
    }
  } catch (const YAML::Exception&) {  // NOLINT(bugprone-empty-catch): refused below
  }
  refuseOption("op_name_map", text,
               tr("names in quotes that the shell keeps, as in \"{{'old':'new'}}\"",
                  "带引号且不被 shell 去掉引号的名称，如 \"{{'old':'new'}}\""));
}

}  // namespace

const std::vector<OptionSpec>& detailOptions() {
  constexpr OptionType kFlag = OptionType::Flag;
  static const std::vector<OptionSpec> options{
      {"enable_profiling_compare", kFlag,
       "Compare where the time goes. Without any --enable option, all are on"},
      {"enable_operator_compare", kFlag, "Compare the device time of operators or modules"},
      {"enable_memory_compare", kFlag, "Compare the memory that operators allocate"},
      {"enable_communication_compare", kFlag, "Compare communication ops and their tasks"},
      {"enable_kernel_compare", kFlag, "Compare kernels"},
      {"enable_api_compare", kFlag, "Compare host calls"},
      {"base_step", OptionType::Integer, "The same as --benchmark_step_id"},
      {"comparison_step", OptionType::Integer, "The same as --step_id"},
      {"use_input_shape", kFlag, "Match operators by their input shapes too"},
      {"max_kernel_num", OptionType::Integer,
       "Replace an operator with more kernels than this, at least 4, by those inside it"},
      {"op_name_map", OptionType::Text, "Names that stand for each other: \"{'old':'new'}\""},
      {"gpu_flow_cat", OptionType::Text,
       "Accepted for msprof-analyze's scripts; GPU flows of any category are followed"},
      {"use_kernel_type", kFlag, "Add up KernelCompare by type and core, not type and shapes"},
      {"disable_module", kFlag, "Compare operators even if modules were recorded"},
      {"disable_details", kFlag, "Leave out the sheets that have a row for each call"}};
  return options;
}

DetailChoices DetailChoices::of(const Options& options) {
  const std::string subject = options.text("subject");
  const auto enables = [&](const char* what) {
    return options.flag(fmt::format("enable_{}_compare", what));
  };
  DetailChoices choices{.overall = enables("profiling"),
                        .operators = enables("operator"),
                        .memory = enables("memory"),
                        .communication = enables("communication"),
                        .kernels = enables("kernel") || subject == "kernels",
                        .apis = enables("api") || subject == "apis"};
  if (choices.parts().empty()) choices = {};

  choices.listsCalls = !options.flag("disable_details");
  choices.byModule = !options.flag("disable_module");
  choices.byKernelType = options.flag("use_kernel_type");
  choices.matchesShapes = options.flag("use_input_shape");
  if (options.has("op_name_map")) choices.names = parseNames(options.text("op_name_map"));
  if (options.has("max_kernel_num")) {
    choices.maxKernels = options.integer("max_kernel_num");
    if (choices.maxKernels < kFewestKernels) {
      refuseOption("max_kernel_num", options.text("max_kernel_num"),
                   tr("{} or more", "不小于 {} 的整数", kFewestKernels));
    }
  }
  return choices;
}

Parts DetailChoices::parts() const {
  const Parts deviceWork = Part::Kernels | Part::CommOps | Part::Tasks;
  const Parts calls = Part::FrameworkCalls | Part::CannCalls;
  Parts parts;
  if (overall) parts |= deviceWork | calls | Part::KernelCounters | Part::CommTasks | Part::Memory;
  if (operators || memory) parts |= deviceWork | calls | Part::CallShapes;
  if (operators && byModule && listsCalls) parts |= Part::CallStacks;
  if (memory) parts |= Part::Memory;
  if (communication) parts |= Part::CommTasks;
  if (kernels) parts |= Part::Kernels | Part::CommOps;
  if (apis) parts |= calls;
  return parts;
}

const std::string& DetailChoices::commonName(const std::string& name) const {
  const auto found = names.find(name);
  return found == names.end() ? name : found->second;
}

}  // namespace rankscope::advisor
