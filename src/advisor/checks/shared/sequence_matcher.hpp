// Finds where a pattern matches a sequence of operator names.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "advisor/rules/pattern.hpp"
#include "advisor/vocabulary.hpp"

namespace rankscope::advisor {

/// Follows all ways through the pattern at once, a bit for each place in it, so never backtracks.
class SequenceMatcher {
 public:
  SequenceMatcher(const Pattern& pattern, Vocabulary& vocabulary);

  /// The length of the longest match at the start of `words`; 0 if there is none.
  std::size_t match(std::span<const Vocabulary::Word> words) const;

 private:
  using Places = std::uint64_t;

  Places withSkips(Places places) const;

  std::vector<Places> accepting_;  ///< by word
  Places optional_ = 0;
  Places start_ = 0;
  Places end_ = 1;
};

}  // namespace rankscope::advisor
