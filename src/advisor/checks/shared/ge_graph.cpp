#include "advisor/checks/shared/ge_graph.hpp"

#include <algorithm>
#include <fstream>
#include <set>
#include <unordered_map>

#include "rankscope/error.hpp"

namespace rankscope::advisor {
namespace {

constexpr std::size_t kMaxDepth = 64;

/// Builds the graph from the fields that matter, found by the messages around them.
class GraphBuilder {
 public:
  std::size_t depth() const { return path_.size(); }

  void open(std::string_view message) {
    path_.push_back(placeOf(message));
    if (path_.back() == Place::Graph) graph_.graphNames.emplace_back();
    if (path_.back() == Place::Op) {
      graph_.nodes.push_back({.graph = graph_.graphNames.size() - 1});
      inputNames_.emplace_back();
    }
    if (path_.back() != Place::Tensor) return;
    tensors_ = message == "input_desc" ? &graph_.nodes.back().inputs : &graph_.nodes.back().outputs;
    if (tensors_->count++ == 0) return;
    for (std::string* list : {&tensors_->shapes, &tensors_->formats, &tensors_->dataTypes})
      *list += ';';
  }

  void close() { path_.pop_back(); }

  void set(std::string_view field, std::string_view value) {
    const Place place = path_.empty() ? Place::Other : path_.back();
    if (place == Place::Graph && field == "name") graph_.graphNames.back() = value;
    if (place == Place::Op && field == "name") graph_.nodes.back().name = value;
    if (place == Place::Op && field == "type") graph_.nodes.back().type = value;
    if (place == Place::Op && field == "input" && !value.empty() && !value.ends_with(":-1")) {
      inputNames_.back().emplace_back(value.substr(0, value.rfind(':')));
    }
    if (place == Place::Tensor && field == "dtype") tensors_->dataTypes += value;
    if (place == Place::Tensor && field == "layout") tensors_->formats += value;
    if (place == Place::Shape && field == "dim") {
      if (!tensors_->shapes.empty() && tensors_->shapes.back() != ';') tensors_->shapes += ',';
      tensors_->shapes += value;
    }
  }

  GeGraph finish() {
    std::vector<GraphNode>& nodes = graph_.nodes;
    std::vector<std::unordered_map<std::string_view, std::size_t>> named(graph_.graphNames.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) named[nodes[i].graph].emplace(nodes[i].name, i);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      std::set<std::size_t> producers;
      for (const std::string& name : inputNames_[i]) {
        const auto found = named[nodes[i].graph].find(name);
        if (found != named[nodes[i].graph].end() && found->second != i)
          producers.insert(found->second);
      }
      nodes[i].producers.assign(producers.begin(), producers.end());
    }
    return std::move(graph_);
  }

 private:
  enum class Place : std::uint8_t { Graph, Op, Tensor, Shape, Other };

  Place placeOf(std::string_view message) const {
    if (path_.empty()) return message == "graph" ? Place::Graph : Place::Other;
    const Place outer = path_.back();
    if (outer == Place::Graph && message == "op") return Place::Op;
    if (outer == Place::Op && (message == "input_desc" || message == "output_desc")) {
      return Place::Tensor;
    }
    return outer == Place::Tensor && message == "shape" ? Place::Shape : Place::Other;
  }

  GeGraph graph_;
  std::vector<std::vector<std::string>> inputNames_;  ///< by node
  std::vector<Place> path_;
  GraphTensors* tensors_ = nullptr;  ///< while the path holds a tensor
};

/// Cuts a brace, a word or a string with its quotes off `line`. Empty at its end.
std::string_view nextToken(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r:,;"), line.size()));
  if (line.empty() || line[0] == '#') return {};
  std::size_t length = 1;
  if (line[0] == '"') {
    while (length < line.size() && line[length] != '"') length += line[length] == '\\' ? 2 : 1;
    ++length;
  } else if (line[0] != '{' && line[0] != '}') {
    length = line.find_first_of(" \t\r:,;{}\"");
  }
  const std::string_view token = line.substr(0, length);
  line.remove_prefix(token.size());
  return token;
}

/// False if the braces go wrong. `field` is a name whose value or message is yet to come.
bool readLine(std::string_view line, std::string& field, GraphBuilder& builder) {
  for (std::string_view token = nextToken(line); !token.empty(); token = nextToken(line)) {
    if (token == "{" || token == "}") {
      if (builder.depth() == (token == "{" ? kMaxDepth : 0)) return false;
      token == "{" ? builder.open(field) : builder.close();
    } else if (field.empty()) {
      field = token;
      continue;
    } else {
      const bool isQuoted = token.size() >= 2 && token[0] == '"';
      builder.set(field, isQuoted ? token.substr(1, token.size() - 2) : token);
    }
    field.clear();
  }
  return true;
}

}  // namespace

GeGraph readGeGraph(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::ifstream file(path, std::ios::binary);
  GraphBuilder builder;
  std::string field;
  bool isSound = true;
  for (std::string line; isSound && std::getline(file, line);) {
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    isSound = readLine(line, field, builder);
  }
  isSound = isSound && file.eof() && builder.depth() == 0;
  GeGraph graph = builder.finish();
  if (isSound && !graph.graphNames.empty()) return graph;
  throw Error(tr("not a whole GE graph in protobuf text, nested at most {} deep",
                 "不是完整的 protobuf 文本格式 GE 图（最多嵌套 {} 层）", kMaxDepth),
              tr("dump it again with DUMP_GE_GRAPH=2, or move the file out of the dump",
                 "请设置 DUMP_GE_GRAPH=2 重新导出，或将该文件移出数据目录"),
              path);
}

}  // namespace rankscope::advisor
