#include "rankscope/communication.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "rankscope/strings.hpp"

namespace rankscope {
namespace {

template <typename Value>
using Named = std::pair<std::string_view, Value>;

// The first eight are in the order of `Transport`.
constexpr Named<Transport> kTransports[] = {
    {"RDMA", Transport::Rdma}, {"HCCS", Transport::Hccs},     {"PCIE", Transport::Pcie},
    {"SDMA", Transport::Sdma}, {"SIO", Transport::Sio},       {"LOCAL", Transport::Local},
    {"UB", Transport::Ub},     {"UBoE", Transport::Uboe},     {"HCCS_SW", Transport::Hccs},
    {"ROCE", Transport::Rdma}, {"ON_CHIP", Transport::Local}, {"STANDARD_ROCE", Transport::Rdma},
};

// A word comes before those that it contains.
constexpr Named<OpKind> kKinds[] = {
    {"allreduce", OpKind::AllReduce},
    {"allgather", OpKind::AllGather},
    {"reducescatter", OpKind::ReduceScatter},
    {"alltoall", OpKind::AllToAll},
    {"sendrecv", OpKind::BatchSendRecv},
    {"send", OpKind::Send},
    {"receive", OpKind::Receive},
    {"recv", OpKind::Receive},
    {"broadcast", OpKind::Broadcast},
    {"reduce", OpKind::Reduce},
    {"scatter", OpKind::Scatter},
};

constexpr Named<int> kElementBytes[] = {
    {"INT8", 1},    {"UINT8", 1},  {"INT16", 2},   {"UINT16", 2},  {"FP16", 2},    {"BFP16", 2},
    {"INT32", 4},   {"UINT32", 4}, {"FP32", 4},    {"INT64", 8},   {"UINT64", 8},  {"FP64", 8},
    {"INT128", 16}, {"HIF8", 1},   {"FP8E4M3", 1}, {"FP8E5M2", 1}, {"FP8E8M0", 1},
};

template <typename Value, std::size_t N>
std::optional<Value> lookUp(const Named<Value> (&entries)[N], std::string_view name) {
  // Called for every row, and nearly always with the listed spelling.
  for (const auto& [spelling, value] : entries) {
    if (spelling == name) return value;
  }
  for (const auto& [spelling, value] : entries) {
    if (equalsIgnoringCase(spelling, name)) return value;
  }
  return std::nullopt;
}

bool isDigits(std::string_view text) {
  return !text.empty() &&
         std::all_of(text.begin(), text.end(), [](char c) { return '0' <= c && c <= '9'; });
}

/// msprof appends the same fields to a type that does not end in an underscore:
/// `MatmulAllReduceMc2AicpuKernel_467_127_1`, `Default/AllReduce-op2_467_0_1`.
std::optional<OpName> parseOtherOpName(std::string_view name) {
  std::array<std::string_view, 3> fields;
  for (std::string_view& field : fields) {
    const std::size_t mark = name.rfind('_');
    if (mark == std::string_view::npos) return std::nullopt;
    field = name.substr(mark + 1);
    name = name.substr(0, mark);
  }
  const auto [iteration, index, digits] = fields;
  const std::optional<std::int64_t> number = parseInteger(index);
  if (digits.size() != 3 || !isDigits(digits) || !number || !isDigits(iteration))
    return std::nullopt;
  return OpName{name, digits, *number};
}

}  // namespace

std::string_view nameOf(Transport transport) {
  return kTransports[static_cast<std::size_t>(transport)].first;
}

std::optional<Transport> parseTransport(std::string_view name) {
  return lookUp(kTransports, name);
}

std::string groupHash(std::string_view id) {
  if (isDigits(id)) return std::string(id);
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  for (const unsigned char byte : id) {
    high = high * 29 + byte;
    low = low * 131 + byte;
  }
  return std::to_string((std::uint64_t{high} << 32) | low);
}

OpKind opKind(std::string_view name) {
  // Called for every op of every rank: lower-case the letters once, on the stack.
  // In graph mode, the scopes before the op's own name may be called anything.
  name.remove_prefix(name.rfind('/') + 1);
  std::array<char, 64> buffer{};
  std::size_t size = 0;
  for (const char c : name.substr(name.starts_with("hcom_") ? 5 : 0, buffer.size())) {
    const char letter = static_cast<char>(c | 0x20);
    if ('a' <= letter && letter <= 'z') buffer[size++] = letter;
  }
  const std::string_view letters(buffer.data(), size);
  for (const auto& [word, kind] : kKinds) {
    if (letters == word) return kind;
  }
  for (const auto& [word, kind] : kKinds) {
    if (letters.find(word) != std::string_view::npos) return kind;
  }
  return OpKind::Other;
}

std::optional<OpName> parseOpName(std::string_view name) {
  const std::size_t mark = name.rfind("__");
  if (mark == std::string_view::npos) return parseOtherOpName(name);
  const std::string_view fields = name.substr(mark + 2);
  const std::size_t digitsEnd = fields.find('_');
  if (digitsEnd == std::string_view::npos) return std::nullopt;
  const std::string_view rest = fields.substr(digitsEnd + 1);
  const auto index = parseInteger(rest.substr(0, rest.find('_')));
  if (!index || !isDigits(fields.substr(0, digitsEnd))) return std::nullopt;
  return OpName{name.substr(0, mark + 1), fields.substr(0, digitsEnd), *index};
}

std::optional<int> bytesPerElement(std::string_view dataType) {
  return lookUp(kElementBytes, dataType);
}

}  // namespace rankscope
