#include "advisor/advice.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::advisor {
namespace {

class Advisor : public Analysis {
 public:
  Report report;
};

const Registration<Advisor> all({.name = analysisFor(Scope::All), .options = checkOptions()});
const Registration<Advisor> computation({.name = analysisFor(Scope::Computation),
                                         .options = checkOptions()});
const Registration<Advisor> schedule({.name = analysisFor(Scope::Schedule),
                                      .options = checkOptions()});

}  // namespace

const Report& reportOf(const Finding& finding) {
  if (const auto* advisor = finding.as<Advisor>()) return advisor->report;
  throw Error(finding.obstacle.cause, finding.obstacle.remedy, finding.obstacle.file);
}

}  // namespace rankscope::advisor
