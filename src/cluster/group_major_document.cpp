#include "cluster/group_major_document.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "cluster/labels.hpp"
#include "rankscope/strings.hpp"
#include "rankscope/topology.hpp"
#include "support/output_file.hpp"
#include "support/spelling.hpp"

namespace rankscope::cluster {
namespace {

/// Where a key's entries go: groups with the same reporting ranks share an object.
struct Place {
  const std::vector<int>* ranks;
  StepId step;
};

Place placeOf(std::string_view key, const Topology& topology) {
  return {&topology.group(groupOfKey(key))->reporting,
          parseInteger(key.substr(0, key.find('@'))).value_or(kNoStep)};
}

std::string textBetween(const std::optional<Place>& before, const Place& next) {
  const std::string step = '"' + stepKey(next.step) + "\": {";
  if (before && *before->ranks == *next.ranks)
    return before->step == next.step ? ", " : "}, " + step;
  return (before ? "}}, \"" : "{\"") + textRankSet(*next.ranks) + "\": {" + step;
}

}  // namespace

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

void writeDocument(Cluster& cluster, std::string_view file, const Bytes& request,
                   const std::function<void(const Message&)>& onOtherReply) {
  const Topology& topology = topologyOf(cluster);
  std::vector<std::string> keys = cluster.keys();
  std::stable_sort(keys.begin(), keys.end(), [&](const std::string& a, const std::string& b) {
    const Place left = placeOf(a, topology);
    const Place right = placeOf(b, topology);
    return std::tie(*left.ranks, left.step) < std::tie(*right.ranks, right.step);
  });

  std::optional<OutputFile> document;
  std::optional<Place> place;
  std::string lastKey;
  cluster.combine(keys, request, 0, [&](const Message& reply) {
    if (std::exchange(lastKey, reply.key) == reply.key) return onOtherReply(reply);
    if (reply.bytes.empty()) return;
    if (!document) document.emplace(cluster.stageFile(file));
    const Place next = placeOf(reply.key, topology);
    document->write(textBetween(std::exchange(place, next), next));
    document->write(reply.bytes);
  });
  if (!document) return;
  document->write("}}}");
  document->close();
}

}  // namespace rankscope::cluster
