// The graphs that GE dumps as protobuf text under DUMP_GE_GRAPH.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace rankscope::advisor {

/// Of all inputs or outputs: `;` between tensors, `,` between dimensions.
struct GraphTensors {
  std::string shapes{};
  std::string formats{};
  std::string dataTypes{};
  std::size_t count = 0;
};

struct GraphNode {
  std::size_t graph = 0;  ///< in `GeGraph::graphNames`
  std::string name{};
  std::string type{};
  GraphTensors inputs{};
  GraphTensors outputs{};
  std::vector<std::size_t> producers{};  ///< ascending
};

/// A file's graph and its subgraphs. Edges carry data; those that only order nodes are left out.
struct GeGraph {
  std::vector<std::string> graphNames{};
  std::vector<GraphNode> nodes{};
};

/// Reads a line at a time. Throws `Error` if the file is unreadable, cut off or holds no graph.
GeGraph readGeGraph(const std::string& path);

}  // namespace rankscope::advisor
