#include "advisor/checks/shared/sequence_matcher.hpp"

namespace rankscope::advisor {

SequenceMatcher::SequenceMatcher(const Pattern& pattern, Vocabulary& vocabulary) {
  for (const PatternElement& element : pattern) {
    for (std::size_t repeat = 0; repeat < element.most; ++repeat, end_ <<= 1) {
      if (repeat >= element.least) optional_ |= end_;
      for (const std::string& name : element.names) {
        const Vocabulary::Word word = vocabulary.add(name);
        if (word >= accepting_.size()) accepting_.resize(word + 1);
        accepting_[word] |= end_;
      }
    }
  }
  start_ = withSkips(1);
}

SequenceMatcher::Places SequenceMatcher::withSkips(Places places) const {
  for (Places more = places; more != 0; places |= more) more = (more & optional_) << 1;
  return places;
}

std::size_t SequenceMatcher::match(std::span<const Vocabulary::Word> words) const {
  std::size_t longest = 0;
  Places places = start_;
  for (std::size_t i = 0; i < words.size() && words[i] < accepting_.size() && places != 0; ++i) {
    places = withSkips((places & accepting_[words[i]]) << 1);
    if ((places & end_) != 0) longest = i + 1;
  }
  return longest;
}

}  // namespace rankscope::advisor
