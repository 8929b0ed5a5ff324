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

Text repeatedRows(std::size_t rows, Part part) {
  return tr("{} rows of its {} are there twice, and count once", "{1}中有 {0} 行重复，只计一次",
            rows, nameOf(part));
}

}  // namespace rankscope::input
