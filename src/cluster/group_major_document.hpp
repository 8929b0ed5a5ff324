// The two large JSON documents, which nest rank set > step > `<op>@<hash>` > rank or link.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rankscope/analysis.hpp"

namespace rankscope::cluster {

/// The key to which a rank sends its share of one group in one step.
std::string documentKey(std::string_view groupHash, StepId step);
std::string_view groupOfKey(std::string_view key);

/// The members of one step object that belong to one group, built from its ranks' shares.
class GroupEntries {
 public:
  /// The text to append the next member of `op`'s object to, with its comma in place.
  std::string& nextMemberOf(std::string_view op);
  /// `"<op>@<hash>": {...}, ...`, ops in order of first appearance and the total last.
  std::string join(std::string_view groupHash) const;

 private:
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<std::pair<std::string_view, std::string>> entries_;
};

/// Runs `combine` for every key, in the document's order. Each must reply with its joined
/// entries, and may reply once more, which goes to `onOtherReply`. No entries, no file.
void writeDocument(Cluster& cluster, std::string_view file, const Bytes& request,
                   const std::function<void(const Message&)>& onOtherReply = {});

}  // namespace rankscope::cluster
