// The two large JSON documents, which nest rank set > step > `<op>@<hash>` > rank or link.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rankscope/analysis.hpp"
#include "rankscope/topology.hpp"
#include "support/json_writer.hpp"
#include "support/output_file.hpp"

namespace rankscope::cluster {

/// The key to which a rank sends its share of one group in one step.
std::string documentKey(std::string_view groupHash, StepId step);
std::string_view groupOfKey(std::string_view key);

/// The members of one step object that belong to one group, built from its ranks' shares.
class GroupEntries {
 public:
  /// The open object of `op`, to add a member to.
  JsonWriter& objectOf(std::string_view op);
  /// `"<op>@<hash>": {...}, ...`, ops in order of first appearance and the total last.
  std::string join(std::string_view groupHash) &&;

 private:
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<std::pair<std::string_view, JsonWriter>> entries_;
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
  void moveTo(const Place& next);

  Cluster& cluster_;
  const Topology& topology_;
  std::string_view file_;
  std::optional<OutputFile> document_;
  JsonWriter frame_;  ///< the objects around the entries
  std::optional<Place> place_;
};

}  // namespace rankscope::cluster
