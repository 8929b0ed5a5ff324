// The two large JSON documents, which nest rank set > step > `<op>@<hash>` > rank or link.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rankscope/analysis.hpp"
#include "rankscope/topology.hpp"
#include "support/output_file.hpp"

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

/// Writes the document as its groups' entries arrive. No entries, no file.
class DocumentWriter {
 public:
  DocumentWriter(Cluster& cluster, std::string_view file);

  /// In the order in which `add` must get them.
  std::vector<std::string> inOrder(std::vector<std::string> keys) const;
  /// `entries` are those that `GroupEntries` joined.
  void add(std::string_view key, std::string_view entries);
  void close();

 private:
  /// Where a key's entries go: groups with the same reporting ranks share an object.
  struct Place {
    const std::vector<int>* ranks;
    StepId step;
  };

  Place placeOf(std::string_view key) const;
  std::string textUpTo(const Place& next) const;

  Cluster& cluster_;
  const Topology& topology_;
  std::string_view file_;
  std::optional<OutputFile> document_;
  std::optional<Place> place_;
};

}  // namespace rankscope::cluster
