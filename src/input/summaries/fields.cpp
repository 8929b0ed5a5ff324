#include "input/summaries/fields.hpp"

#include "input/absent_values.hpp"
#include "input/microseconds.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {

std::optional<StepId> parseStep(std::string_view text) {
  if (equalsIgnoringCase(text.substr(0, 4), "step")) text.remove_prefix(4);
  if (text.ends_with(".0")) text.remove_suffix(2);
  if (meansAbsent(text)) return kNoStep;
  const auto step = parseInteger(text);
  return step && *step >= kNoStep ? step : std::nullopt;
}

bool isAdditive(std::string_view linkName) {
  const std::size_t dash = linkName.rfind('-');
  if (dash == std::string_view::npos) return true;
  const std::string_view statistic = linkName.substr(dash + 1);
  return !statistic.starts_with("top") && statistic != "middle" && !statistic.starts_with("bottom");
}

Ns startFrom(std::optional<double> microseconds) {
  return checkedNsFromUs(microseconds.value_or(0)).value_or(0);
}

Text unknownTransport(std::string_view name) {
  return tr("traffic over the unknown transport \"{:.40}\" is left out of the bandwidths",
            "未知传输类型“{:.40}”的流量未计入带宽", name);
}

}  // namespace rankscope::input
