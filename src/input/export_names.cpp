#include "input/export_names.hpp"

#include <algorithm>

#include "input/names.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {

std::optional<ExportName> parseExportName(std::string_view name, std::string_view stem,
                                          std::string_view extension) {
  if (extension == ".json" && name.ends_with(".gz")) name.remove_suffix(3);
  const auto middle = between(name, stem, extension);
  if (!middle) return std::nullopt;
  const std::vector<std::string_view> fields = split(*middle, '_');
  if (!fields[0].empty()) return std::nullopt;

  ExportName parsed;
  for (std::size_t i = 1; i < fields.size(); ++i) {
    if (fields[i] == "slice") continue;
    const auto number = parseInteger(fields[i]);
    if (!number || *number < 0) return std::nullopt;
    if (fields[i - 1] == "slice") {
      parsed.slice = number;
    } else if (const auto stamp = parseStampedName(fields[i])) {
      parsed.time = stamp->time;
    } else {
      parsed.ids.push_back(*number);
    }
  }
  return parsed;
}

std::vector<StepId> iterationsOf(std::span<const std::string> files, std::string_view stem,
                                 std::string_view extension) {
  std::vector<StepId> steps;
  for (const std::string& file : files) {
    const auto name = parseExportName(fileName(file), stem, extension);
    if (!name || !name->isOfOneIteration()) return {};
    steps.push_back(name->ids.back());
  }
  if (std::ranges::adjacent_find(steps, std::not_equal_to()) == steps.end()) return {};
  return steps;
}

}  // namespace rankscope::input
