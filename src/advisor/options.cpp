#include "advisor/advice.hpp"
#include "advisor/checklist.hpp"
#include "advisor/rules/sources.hpp"

namespace rankscope::advisor {

const std::vector<OptionSpec>& checkOptions() {
  static const std::vector<OptionSpec> options{
      {.name = "cann_version",
       .help = "The CANN version whose rules apply (default: the dump's, else the newest)",
       .shortNames = "cv"},
      {.name = "torch_version",
       .help = "The PyTorch version whose rules apply (default: the dump's, else the newest)",
       .shortNames = "tv"},
      {.name = "rules", .help = "A YAML file that overrides thresholds and rule tables"}};
  return options;
}

Options withEnvironment(Options options) {
  options.add(kResolvedRules, pack(rulesOf(options)));
  const Checklist readsEveryRule(Scope::All, options);
  return options;
}

}  // namespace rankscope::advisor
