#include "cluster/group_major_document.hpp"

#include <algorithm>

#include "cluster/labels.hpp"
#include "rankscope/strings.hpp"
#include "support/spelling.hpp"

namespace rankscope::cluster {

std::string documentKey(std::string_view groupHash, StepId step) {
  return fmt::format("{}@{}", step, groupHash);
}

std::string_view groupOfKey(std::string_view key) {
  return key.substr(key.find('@') + 1);
}

std::string& GroupEntries::nextMemberOf(std::string_view op) {
  const auto [place, isNew] = places_.try_emplace(std::string(op), entries_.size());
  if (isNew) return entries_.emplace_back(place->first, "").second;
  return entries_[place->second].second += ", ";
}

std::string GroupEntries::join(std::string_view groupHash) const {
  std::size_t size = 0;
  for (const auto& [op, members] : entries_)
    size += op.size() + groupHash.size() + members.size() + 9;
  std::string text;
  text.reserve(size);
  for (const bool totals : {false, true}) {
    for (const auto& [op, members] : entries_) {
      if ((op == kTotalOp) != totals) continue;
      if (!text.empty()) text += ", ";
      appendJsonString(text, fmt::format("{}@{}", op, groupHash));
      text.append(": {").append(members).append("}");
    }
  }
  return text;
}

DocumentWriter::DocumentWriter(Cluster& cluster, std::string_view file)
    : cluster_(cluster), topology_(topologyOf(cluster)), file_(file) {}

DocumentWriter::Place DocumentWriter::placeOf(std::string_view key) const {
  return {&topology_.group(groupOfKey(key))->reporting,
          parseInteger(key.substr(0, key.find('@'))).value_or(kNoStep)};
}

std::string DocumentWriter::textUpTo(const Place& next) const {
  const std::string step = '"' + stepKey(next.step) + "\": {";
  if (place_ && *place_->ranks == *next.ranks)
    return place_->step == next.step ? ", " : "}, " + step;
  return (place_ ? "}}, \"" : "{\"") + textRankSet(*next.ranks) + "\": {" + step;
}

std::vector<std::string> DocumentWriter::inOrder(std::vector<std::string> keys) const {
  std::stable_sort(keys.begin(), keys.end(), [&](const std::string& a, const std::string& b) {
    const Place left = placeOf(a);
    const Place right = placeOf(b);
    return std::tie(*left.ranks, left.step) < std::tie(*right.ranks, right.step);
  });
  return keys;
}

void DocumentWriter::add(std::string_view key, std::string_view entries) {
  if (entries.empty()) return;
  if (!document_) document_.emplace(cluster_.stageFile(file_));
  const Place next = placeOf(key);
  document_->write(textUpTo(next));
  document_->write(entries);
  place_ = next;
}

void DocumentWriter::close() {
  if (!document_) return;
  document_->write("}}}");
  document_->close();
}

}  // namespace rankscope::cluster
