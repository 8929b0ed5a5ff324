#include <algorithm>
#include <span>
#include <utility>

#include "input/events/linking.hpp"
#include "input/events/profiler_db.hpp"
#include "rankscope/strings.hpp"
#include "support/allocator.hpp"

namespace rankscope::input::events {
namespace {

FrameworkCallKind kindOfApiType(std::int64_t type) {
  switch (type) {
    case 50002:
      return FrameworkCallKind::Queue;
    case 50003:
      return FrameworkCallKind::Python;
    case 50004:
      return FrameworkCallKind::Mark;
    default:
      return FrameworkCallKind::Op;
  }
}

/// The call stacks, by their id.
class Stacks {
 public:
  explicit Stacks(const ProfilerDb& source) {
    if (!source.request.wants(Part::CallStacks)) return;
    std::vector<Frame> frames;
    scanTable(source.database, "PYTORCH_CALLCHAINS", {"!id", "stackDepth", "!stack"},
              [&](ScannedRow row) {
                frames.push_back({row[0].integer(), row[1].integer(), row[2].integer()});
              });
    const auto place = [](const Frame& frame) { return std::pair(frame.stack, frame.depth); };
    if (!std::ranges::is_sorted(frames, {}, place)) std::ranges::stable_sort(frames, {}, place);

    rows_ = RowsById(frames.size());
    std::string text;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      text += source.strings.text(frames[i].text);
      if (i + 1 < frames.size() && frames[i + 1].stack == frames[i].stack) {
        text += '\n';
        continue;
      }
      rows_[frames[i].stack] = nextRow(stacks_);
      stacks_.push_back(internRecorded(source.profile.strings, text));
      text.clear();
    }
  }

  Symbol find(std::optional<std::int64_t> id) const {
    const Row row = id ? rows_.find(*id) : kNoRow;
    return row == kNoRow ? Symbol() : stacks_[row];
  }

 private:
  struct Frame {
    std::int64_t stack;
    std::int64_t depth;
    std::int64_t text;
  };

  RowsById rows_{0};
  std::vector<Symbol> stacks_;
};

/// A call that has an entry in CONNECTION_IDS.
struct Connected {
  Row call = kNoRow;
  std::int64_t sequenceNumber = kUnknown;
  std::int64_t connectionId = kUnknown;
};

/// The ids that pair forward and backward ops may coincide with those of launches. So one op on an
/// id made a launch, two are a pair, and of three the pair is those of one sequence number.
/// Links the pair, and returns the op that made the launch, if any.
Row resolveConnection(std::span<const Connected> ops, std::vector<FrameworkCall>& calls) {
  const auto pair = [&](const Connected& a, const Connected& b) {
    const bool inOrder = calls[a.call].span.start <= calls[b.call].span.start;
    calls[inOrder ? b.call : a.call].forward = inOrder ? a.call : b.call;
  };
  if (ops.size() == 2 && ops[0].call != ops[1].call) {
    pair(ops[0], ops[1]);
    return kNoRow;
  }
  for (std::size_t launcher = 0; ops.size() == 3 && launcher < 3; ++launcher) {
    const Connected& a = ops[(launcher + 1) % 3];
    const Connected& b = ops[(launcher + 2) % 3];
    if (a.call != b.call && a.sequenceNumber != kUnknown && a.sequenceNumber == b.sequenceNumber) {
      pair(a, b);
      return ops[launcher].call;
    }
  }
  return ops[0].call;
}

/// From the connection ids of launches to the calls that made them.
RowsById resolveConnections(std::vector<Connected> all, std::vector<FrameworkCall>& calls) {
  if (!std::ranges::is_sorted(all, {}, &Connected::connectionId)) {
    std::ranges::stable_sort(all, {}, &Connected::connectionId);
  }
  RowsById issuers(calls.size());
  for (auto first = all.begin(); first != all.end();) {
    const std::int64_t id = first->connectionId;
    const auto last =
        std::find_if(first, all.end(), [&](const Connected& op) { return op.connectionId != id; });
    issuers[id] = resolveConnection({first, last}, calls);
    first = last;
  }
  return issuers;
}

/// This table holds its times as text, which SQLite converts slowly.
Ns timeAt(ScannedRow row, std::size_t column) {
  if (const std::optional<Ns> time = parseInteger(row.storedText(column))) return *time;
  return integerAt(row, column).value_or(kNoTime);
}

/// Some versions write each of the two into the other's column. Only types have letters.
void describeInputs(const FrameworkScan::Details& details, StringPool& strings,
                    FrameworkCall& call) {
  const auto intern = [&](std::string_view text) {
    return text.empty() ? Symbol() : internInputs(strings, text);
  };
  call.inputShapes = intern(details.shapes);
  call.inputTypes = intern(details.types);
  if (std::ranges::any_of(call.inputShapes.view(), [](char c) { return 'a' <= c && c <= 'z'; })) {
    std::swap(call.inputShapes, call.inputTypes);
  }
}

/// Returns an entry for each op and each of its connections. Those of the task queue are a third
/// series of ids, and left out.
std::vector<Connected> readCalls(const ProfilerDb& source, const sqlite::Database& database,
                                 FrameworkScan& scan) {
  enum Column { Start, End, Thread, Name, Type, Key, Sequence, Stack, Shapes, Types };
  const bool wantsStacks = source.request.wants(Part::CallStacks);
  std::vector<std::string_view> columns{"!startNs", "!endNs",       "globalTid",     "!name",
                                        "type",     "connectionId", "sequenceNumber"};
  const bool wantsShapes = source.request.wants(Part::CallShapes);
  if (wantsStacks || wantsShapes) columns.emplace_back("callchainId");
  if (wantsShapes) columns.insert(columns.end(), {"inputShapes", "inputDtypes"});

  std::vector<FrameworkCall>& calls = scan.calls;
  reserveLarge(calls, maxRows(database, "PYTORCH_API"));
  scan.names.reserve(calls.capacity());
  if (wantsStacks || wantsShapes) reserveLarge(scan.details, calls.capacity());
  const auto textOf = [&](sqlite::Value id) {
    return id.isNull() ? std::string_view() : source.strings.text(id.integer());
  };
  std::vector<Connected> keyed;
  reserveLarge(keyed, calls.capacity());
  RowsById keys(calls.capacity());
  scanTable(database, "PYTORCH_API", columns, [&](ScannedRow row) {
    FrameworkCall& call = calls.emplace_back();
    call.span = {timeAt(row, Start), timeAt(row, End)};
    call.thread = integerAt(row, Thread).value_or(kUnknown);
    scan.names.push_back(source.strings.rowOf(row[Name]));
    call.kind = kindOfApiType(row[Type].integer());
    if (wantsShapes) {
      scan.details.push_back({row.integer(Stack), textOf(row[Shapes]), textOf(row[Types])});
    } else if (wantsStacks) {
      scan.details.push_back({row.integer(Stack), {}, {}});
    }
    if (call.kind == FrameworkCallKind::Queue || row[Key].isNull()) return;
    keys[row[Key].integer()] = nextRow(keyed);
    keyed.push_back({nextRow(calls) - 1, recordedAmount(integerAt(row, Sequence))});
  });

  std::vector<Connected> connected;
  reserveLarge(connected, keyed.size());
  scanTable(database, "CONNECTION_IDS", {"!id", "!connectionId"}, [&](ScannedRow row) {
    const Row key = keys.find(row[0].integer());
    const std::int64_t id = key == kNoRow ? kUnknown : recordedId(integerAt(row, 1));
    if (id != kUnknown) connected.push_back({keyed[key].call, keyed[key].sequenceNumber, id});
  });
  return connected;
}

}  // namespace

std::future<FrameworkScan> scanFrameworkTables(const ProfilerDb& source) {
  return scanAside(source, "PYTORCH_API", [&source](const sqlite::Database& database) {
    FrameworkScan scan;
    scan.issuers = resolveConnections(readCalls(source, database, scan), scan.calls);
    return scan;
  });
}

void addFrameworkCalls(const ProfilerDb& source, FrameworkScan scan) {
  RankProfile& profile = source.profile;
  const Stacks stacks(source);
  for (std::size_t row = 0; row < scan.calls.size(); ++row) {
    FrameworkCall& call = scan.calls[row];
    call.name = source.strings.symbolOf(scan.names[row]);
    if (scan.details.empty()) continue;
    call.stack = stacks.find(scan.details[row].stack);
    describeInputs(scan.details[row], profile.strings, call);
  }
  profile.frameworkCalls = std::move(scan.calls);
  const auto link = [&](auto& events) {
    for (auto& event : events) event.frameworkCall = scan.issuers.find(event.connectionId);
  };
  forEachDeviceMember(profile, link);
  link(profile.marks);
}

}  // namespace rankscope::input::events
