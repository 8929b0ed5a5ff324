#include "output/notebook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "output/markdown.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::output {
namespace {

using Json = nlohmann::ordered_json;

std::string spelled(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// A number that is neither an id nor a point in time.
bool isQuantity(const Column& column) {
  const std::string name = lowerCase(column.name);
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  const bool isId =
      name.ends_with("id") || name.ends_with("rank") || name == "step" || name == "index";
  const bool isMoment =
      has("start") || has("stamp") || name.starts_with("end") || has("_end") || has("endtime");
  return column.type != ColumnType::Text && !isId && !isMoment;
}

/// Chooses a table's plot by the names and units of its columns. JSON strings and lists of them
/// are Python's too.
class PlotChoice {
 public:
  explicit PlotChoice(const NotebookTable& table) : table_(table) {}

  Json textHeadings() const {
    Json headings = Json::array();
    for (const ShownColumn& column : table_.columns) {
      if (declared(column).type == ColumnType::Text) headings.push_back(column.heading);
    }
    return headings;
  }

  std::string call() const {
    const ShownColumn* rank = rankColumn();
    const ShownColumn* value = valueColumn();
    if (value == nullptr) return fmt::format("plots.counts(table, {})", spelled(textHeadings()));
    const std::string plotted = fmt::format("{}, unit={}", literal(value), spelled(value->unit));
    const ShownColumn* source = named({"src_rank"});
    const ShownColumn* destination = named({"dst_rank"});
    if (source != nullptr && destination != nullptr) {
      return fmt::format("plots.links(table, {}, {}, {})", literal(source), literal(destination),
                         plotted);
    }
    const Json box = boxHeadings();
    if (rank != nullptr) {
      constexpr std::size_t kPartsOfABreakdown = 6;
      const Json parts = headingsIn(value->unit);
      if (box.empty() && parts.size() >= kPartsOfABreakdown) {
        return fmt::format("plots.breakdown(table, {}, {}, unit={})", literal(rank), spelled(parts),
                           spelled(value->unit));
      }
      return fmt::format("plots.by_rank(table, {}, {}, {})", literal(rank), spelled(labels(rank)),
                         plotted);
    }
    if (box.empty())
      return fmt::format("plots.largest(table, {}, {})", spelled(labels(rank)), plotted);
    return fmt::format("plots.spread(table, {}, {}, {})", spelled(labels(rank)), spelled(box),
                       plotted);
  }

 private:
  const Column& declared(const ShownColumn& column) const {
    return table_.schema->columns[column.index];
  }
  static std::string literal(const ShownColumn* column) { return spelled(column->heading); }

  const ShownColumn* named(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      for (const ShownColumn& column : table_.columns) {
        if (equalsIgnoringCase(declared(column).name, name)) return &column;
      }
    }
    return nullptr;
  }

  const ShownColumn* rankColumn() const {
    // The step trace's `index` is text, and holds a rank or a stage's ranks.
    const ShownColumn* index = named({"index"});
    if (index != nullptr && declared(*index).type == ColumnType::Text) return index;
    return named({"rank", "rankId", "rank_id"});
  }

  /// A total, else the first quantity with a unit, else the last one.
  const ShownColumn* valueColumn() const {
    if (const ShownColumn* total =
            named({table_.schema->plotted, "SumNs", "totalTimeNs", "bandwidth"})) {
      return total;
    }
    const ShownColumn* last = nullptr;
    for (const ShownColumn& column : table_.columns) {
      if (!isQuantity(declared(column))) continue;
      if (!column.unit.empty()) return &column;
      last = &column;
    }
    return last;
  }

  /// The first text columns, which tell the rows apart.
  Json labels(const ShownColumn* rank) const {
    constexpr std::size_t kLabelCount = 2;
    Json headings = Json::array();
    for (const ShownColumn& column : table_.columns) {
      const bool isLabel = declared(column).type == ColumnType::Text && column.unit.empty() &&
                           !declared(column).name.ends_with("Rank");
      if (isLabel && &column != rank && headings.size() < kLabelCount) {
        headings.push_back(column.heading);
      }
    }
    if (headings.empty()) headings.push_back(table_.columns.front().heading);
    return headings;
  }

  Json headingsIn(const std::string& unit) const {
    Json headings = Json::array();
    for (const ShownColumn& column : table_.columns) {
      if (!unit.empty() && column.unit == unit && isQuantity(declared(column))) {
        headings.push_back(column.heading);
      }
    }
    return headings;
  }

  /// Minimum, quartiles and maximum; empty unless the table has all five.
  Json boxHeadings() const {
    Json headings = Json::array();
    for (const ShownColumn* column :
         {named({"MinNs"}), named({"Q1Ns"}), named({"MedianNs", "medNs"}), named({"Q3Ns"}),
          named({"MaxNs"})}) {
      if (column == nullptr) return Json::array();
      headings.push_back(column->heading);
    }
    return headings;
  }

  const NotebookTable& table_;
};

void addCell(Json& cells, std::string_view type, const std::string& source) {
  Json cell{{"cell_type", type}, {"metadata", Json::object()}, {"source", source}};
  if (type == "code") {
    cell["execution_count"] = nullptr;
    cell["outputs"] = Json::array();
  }
  cells.push_back(std::move(cell));
}

}  // namespace

std::string notebookOf(const Topic& topic, std::span<const NotebookTable> tables) {
  Json cells = Json::array();
  addCell(cells, "markdown", fmt::format("# {}\n\n{}", codeSpan(topic.name), topic.summary));
  addCell(cells, "code", "%matplotlib inline\nimport cluster_display as plots");
  for (const NotebookTable& table : tables) {
    const PlotChoice plot(table);
    addCell(cells, "markdown",
            fmt::format("## {}\n\n{}\n\n{}", codeSpan(table.schema->name), table.schema->meaning,
                        describeColumns(*table.schema, table.columns)));
    addCell(cells, "code",
            fmt::format("table = plots.load({}, text={})\ntable", spelled(table.file),
                        spelled(plot.textHeadings())));
    addCell(cells, "code", plot.call());
  }
  const Json kernel{{"name", "python3"}, {"display_name", "Python 3"}, {"language", "python"}};
  const Json notebook{{"cells", cells},
                      {"metadata", {{"kernelspec", kernel}}},
                      {"nbformat", 4},
                      {"nbformat_minor", 4}};
  return spelled(notebook, 1) + '\n';
}

}  // namespace rankscope::output
