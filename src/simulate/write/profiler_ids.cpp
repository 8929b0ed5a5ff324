#include "simulate/write/profiler_ids.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace rankscope::simulation {
namespace {

constexpr std::string_view kColumns = "id INTEGER PRIMARY KEY, name TEXT";
constexpr int kNotAvailable = 65534;
constexpr int kInvalid = 65535;

constexpr std::string_view kDataTypeNames[] = {"INT8",  "INT16",  "INT32", "FP16",   "FP32",
                                               "INT64", "UINT64", "UINT8", "UINT16", "UINT32",
                                               "FP64",  "BFP16",  "INT128"};
constexpr std::string_view kLinkNames[] = {"ON_CHIP", "HCCS",    "PCIE",          "ROCE",
                                           "SIO",     "HCCS_SW", "STANDARD_ROCE", "RESERVED"};
constexpr std::string_view kNewerLinkNames[] = {"ON_CHIP", "HCCS",          "PCIE", "ROCE", "SIO",
                                                "HCCS_SW", "STANDARD_ROCE", "UB",   "UBoE"};
constexpr std::string_view kTransportNames[] = {"SDMA", "RDMA", "LOCAL"};
constexpr std::string_view kRdmaNames[] = {"RDMA_SEND_NOTIFY",     "RDMA_SEND_PAYLOAD",
                                           "RDMA_PAYLOAD_PREPARE", "RDMA_PAYLOAD_CHECK",
                                           "RDMA_PAYLOAD_ACK",     "RDMA_SEND_OP"};

using Numbered = std::pair<int, std::string_view>;
// In the order of `CannLayer`, `FrameworkCallKind` and `MarkKind`.
constexpr std::array<Numbered, 5> kLayers{
    {{20000, "acl"}, {15000, "model"}, {10000, "node"}, {5500, "hccl"}, {5000, "runtime"}}};
constexpr std::array<Numbered, 4> kCallKinds{
    {{50001, "op"}, {50002, "queue"}, {50003, "trace"}, {50004, "mstx"}}};
constexpr std::array<Numbered, 4> kMarkKinds{
    {{3, "marker_ex"}, {1, "push/pop"}, {2, "start/end"}, {0, "marker"}}};

std::int64_t cached(std::vector<std::int64_t>& ids, Symbol symbol, const auto& lookUp) {
  if (symbol.index() >= ids.size()) ids.resize(2 * symbol.index() + 1, kUnknown);
  std::int64_t& id = ids[symbol.index()];
  if (id == kUnknown) id = lookUp();
  return id;
}

}  // namespace

const Enumeration kDataTypes{"ENUM_HCCL_DATA_TYPE", kDataTypeNames};
const Enumeration kLinkTypes{"ENUM_HCCL_LINK_TYPE", kLinkNames};
const Enumeration kLinkTypesWithUb{"ENUM_HCCL_LINK_TYPE", kNewerLinkNames};
const Enumeration kTransportTypes{"ENUM_HCCL_TRANSPORT_TYPE", kTransportNames};
const Enumeration kRdmaTypes{"ENUM_HCCL_RDMA_TYPE", kRdmaNames};

StringIds::StringIds(sqlite::Database& database)
    : table_(database, "STRING_IDS", "id INTEGER PRIMARY KEY, value TEXT") {}

std::int64_t StringIds::of(std::string_view text) {
  const std::size_t before = known_.size();
  const std::int64_t id = known_.intern(text).index() - 1;
  if (known_.size() > before) table_.add(id, text);
  return id;
}

std::int64_t StringIds::of(Symbol symbol) {
  return cached(bySymbol_, symbol, [&] { return of(symbol.viewOr("N/A")); });
}

std::int64_t StringIds::ofShapes(Symbol shapes) {
  if (!shapes) return of(shapes);
  return cached(byShapes_, shapes, [&] { return of(fmt::format("\"{}\"", shapes.view())); });
}

int Enumeration::of(Symbol name) const {
  if (!name) return kNotAvailable;
  const auto found = std::find(names.begin(), names.end(), name.view());
  return found == names.end() ? kInvalid : static_cast<int>(found - names.begin());
}

int apiType(CannLayer layer) {
  return kLayers.at(static_cast<std::size_t>(layer)).first;
}

int apiType(FrameworkCallKind kind) {
  return kCallKinds.at(static_cast<std::size_t>(kind)).first;
}

int eventType(MarkKind kind) {
  return kMarkKinds.at(static_cast<std::size_t>(kind)).first;
}

void writeEnumerations(sqlite::Database& database,
                       std::initializer_list<const Enumeration*> ofHccl) {
  for (const Enumeration* enumeration : ofHccl) {
    TableLoader table(database, enumeration->table, kColumns);
    for (std::size_t id = 0; id < enumeration->names.size(); ++id)
      table.add(id, enumeration->names[id]);
    table.add(kNotAvailable, "N/A");
    table.add(kInvalid, "INVALID_TYPE");
    table.flush();
  }
  TableLoader apis(database, "ENUM_API_TYPE", kColumns);
  for (const auto& [id, name] : kLayers) apis.add(id, name);
  for (const auto& [id, name] : kCallKinds) apis.add(id, name);
  apis.flush();
  TableLoader marks(database, "ENUM_MSTX_EVENT_TYPE", kColumns);
  for (const auto& [id, name] : kMarkKinds) marks.add(id, name);
  marks.flush();
}

}  // namespace rankscope::simulation
