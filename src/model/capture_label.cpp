#include "model/capture_label.hpp"

#include <algorithm>

#include "rankscope/strings.hpp"

namespace rankscope {

Text describe(const CaptureLabel& capture) {
  Text line = Text::verbatim(capture.name);
  if (capture.name.find(capture.time) == std::string::npos) {
    std::string time = capture.time;
    std::ranges::replace(time, 'T', ' ');
    line += tr(", {}", "，{}", time);
  }
  line += tr(", {0} rank{1}", "，{0} 个 rank{1:.0}", capture.ranks, capture.ranks == 1 ? "" : "s");
  if (capture.steps.empty()) return line;
  const std::vector<int> steps(capture.steps.begin(), capture.steps.end());
  return line +
         tr(", step{1} {0}", "，迭代 {0}{1:.0}", rankRanges(steps), steps.size() == 1 ? "" : "s");
}

}  // namespace rankscope
