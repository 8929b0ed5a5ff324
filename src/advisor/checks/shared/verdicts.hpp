// The diagnosis's verdicts as findings.
#pragma once

#include <initializer_list>

#include "advisor/check.hpp"
#include "diagnosis/verdict.hpp"

namespace rankscope::advisor {

/// Adopts each fault or imbalance of those kinds, and skips the ranks that were not judged in one
/// of `subjects`. Throws `Inapplicable` if the diagnosis had no ranks to compare.
void fireVerdicts(JobView& job, std::initializer_list<diagnosis::Kind> kinds,
                  std::initializer_list<diagnosis::Subject> subjects, const Text& sheet);

Evidence sheetOfSentences(const Text& sheet, std::span<const Text> sentences);

/// The rows that the summaries hold as vectors, by `step` and then rank.
template <typename T>
std::vector<T> rowsByStep(const JobView& job) {
  std::vector<T> rows;
  for (const Message& message : job.summaries()) {
    for (const T& row : message.as<std::vector<T>>()) rows.push_back(row);
  }
  std::ranges::stable_sort(rows, {}, &T::step);
  return rows;
}

}  // namespace rankscope::advisor
