#include <algorithm>
#include <array>
#include <map>

#include "common_options.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "reporting.hpp"

namespace rankscope::cli {
namespace {

std::vector<Export> parseExports(std::string_view list) {
  // In the order of `Export`.
  constexpr std::array<std::string_view, 5> kNames{"db", "text", "notebook", "hdf5", "xlsx"};
  std::vector<Export> formats;
  for (const std::string_view name : split(list, ',')) {
    const auto* found = std::find(kNames.begin(), kNames.end(), trimmed(name));
    if (found == kNames.end()) {
      throw UsageError(
          tr("--export_type cannot be '{}'", "--export_type 不能为 '{}'", name),
          tr("give any of db,text,notebook,hdf5,xlsx", "可选 db,text,notebook,hdf5,xlsx"));
    }
    const auto format = static_cast<Export>(found - kNames.begin());
    if (std::count(formats.begin(), formats.end(), format) == 0) formats.push_back(format);
  }
  return formats;
}

/// Every recipe's options, each once. Their defaults and checks are left to the recipes selected.
std::vector<OptionSpec> recipeOptions(const std::vector<std::string>& /*words*/) {
  std::map<std::string, OptionSpec> byName;
  for (const AnalysisInfo* info : allAnalyses()) {
    if (info->category.empty()) continue;
    for (const OptionSpec& option : info->options) {
      std::string& help = byName
                              .try_emplace(option.name, OptionSpec{.name = option.name,
                                                                   .type = option.type,
                                                                   .shortNames = option.shortNames})
                              .first->second.help;
      help += (help.empty() ? "For " : ", ") + info->name;
    }
  }
  std::vector<OptionSpec> options;
  options.reserve(byName.size());
  for (auto& entry : byName) options.push_back(std::move(entry.second));
  return options;
}

int runCluster(const Invocation& invocation) {
  const Options& options = invocation.options;
  Request request{.settings = commonSettings(invocation), .modes = {}};
  const std::string modes = options.text("mode");
  for (const std::string_view mode : split(modes, ',')) request.modes.emplace_back(trimmed(mode));
  if (options.has("export_type"))
    request.settings.exports = parseExports(options.text("export_type"));
  for (const OptionSpec& option : recipeOptions({})) {
    for (std::string& value : options.list(option.name)) {
      request.settings.options.add(option.name, std::move(value));
    }
  }
  return runAndReport(std::move(request), invocation);
}

const CommandRegistration registration({
    .name = "cluster",
    .summary = "Analyse a cluster's dumps: which rank, host or link is slow, why, and at what cost",
    .options = withCommonOptions({
        {.name = "mode",
         .help = "all, communication_time, communication_matrix, recipes separated by commas, or "
                 "everything",
         .defaultValue = "all",
         .shortNames = "m"},
        {.name = "export_type",
         .help = "Any of db,text,notebook,hdf5,xlsx [db if a rank has database files, else text]"},
        {.name = "parallel_mode",
         .help = "Accepted for msprof-analyze's scripts",
         .choices = {"concurrent"}},
        {"data_simplification", OptionType::Flag, "Accepted for msprof-analyze's scripts"},
    }),
    .moreOptions = recipeOptions,
    .examples = "Results go to cluster_analysis_output in the -o folder, else in the -d folder.\n\n"
                "Examples:\n"
                "  rankscope cluster -d DUMPS -o OUT\n"
                "  mpirun rankscope cluster -d DUMPS -m communication_time --step_id 13",
    .run = runCluster,
});

}  // namespace
}  // namespace rankscope::cli
