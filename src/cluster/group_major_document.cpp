#include "cluster/group_major_document.hpp"

#include <algorithm>
#include <utility>

#include "cluster/labels.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::cluster {

std::string documentKey(std::string_view groupHash, StepId step) {
  return fmt::format("{}@{}", step, groupHash);
}

std::string_view groupOfKey(std::string_view key) {
  return key.substr(key.find('@') + 1);
}

JsonWriter& GroupEntries::objectOf(std::string_view op) {
  const auto [place, isNew] = places_.try_emplace(std::string(op), entries_.size());
  if (isNew) entries_.emplace_back(place->first, JsonWriter()).second.beginObject();
  return entries_[place->second].second;
}

std::string GroupEntries::join(std::string_view groupHash) && {
  JsonWriter json;
  json.beginObject().text().clear();  // the braces are the document's
  std::size_t size = 0;
  for (auto& [op, object] : entries_)
    size += op.size() + groupHash.size() + object.text().size() + 8;
  json.text().reserve(size);
  for (const bool totals : {false, true}) {
    for (auto& [op, object] : entries_) {
      if ((op == kTotalOp) != totals) continue;
      json.anyKey(fmt::format("{}@{}", op, groupHash))
          .value(JsonWriter::Raw{object.endObject().text()});
    }
  }
  return std::move(json.text());
}

DocumentWriter::DocumentWriter(Cluster& cluster, std::string_view file)
    : cluster_(cluster), topology_(topologyOf(cluster)), file_(file) {}

DocumentWriter::Place DocumentWriter::placeOf(std::string_view key) const {
  return {&topology_.group(groupOfKey(key))->reporting,
          parseInteger(key.substr(0, key.find('@'))).value_or(kNoStep)};
}

void DocumentWriter::moveTo(const Place& next) {
  const bool hasSameRanks = place_ && *place_->ranks == *next.ranks;
  if (hasSameRanks && place_->step == next.step) return;
  place_ ? frame_.endObject() : frame_.beginObject();
  if (place_ && !hasSameRanks) frame_.endObject();
  if (!hasSameRanks) frame_.anyKey(textRankSet(*next.ranks)).beginObject();
  frame_.anyKey(stepKey(next.step)).beginObject();
  place_ = next;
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
  moveTo(placeOf(key));
  document_->write(std::exchange(frame_.leaveRoomForMembers().text(), {}));
  document_->write(entries);
}

void DocumentWriter::close() {
  if (!document_) return;
  document_->write(frame_.endObject().endObject().endObject().text());
  document_->close();
}

}  // namespace rankscope::cluster
