// Finds where a pattern matches a sequence of operator names.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "advisor/rules/pattern.hpp"

namespace rankscope::advisor {

/// Numbers the names that patterns mention, from 1.
class Vocabulary {
 public:
  using Word = std::uint32_t;

  Word add(const std::string& name) {
    return words_.emplace(name, words_.size() + 1).first->second;
  }
  /// 0 for a name that no pattern mentions.
  Word find(std::string_view name) const {
    const auto found = words_.find(name);
    return found == words_.end() ? 0 : found->second;
  }

 private:
  std::map<std::string, Word, std::less<>> words_;
};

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
