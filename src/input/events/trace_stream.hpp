// Streaming the events of a trace in Chrome's JSON format.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rankscope/intervals.hpp"

namespace rankscope::input::events {

/// The members of an event that are read, and from `Label` on those of its `args`.
enum class Field : std::uint8_t {
  Phase,
  Name,
  Category,
  Process,
  Thread,
  Time,
  Duration,
  FlowId,

  Label,  ///< the name or label that a metadata event gives
  Connection,
  Layer,
  Stack,
  InputShapes,  ///< lists become text, as do those of the types: `2,3;;4`
  InputTypes,
  TaskType,
  Device,
  Stream,
  TaskId,
  ModelId,
  ContextId,
  DataType,
  Algorithm,
  Count,
  Retry,
  GroupSize,
  Transport,
  Link,
  RdmaType,
  Source,
  Destination,
  Bytes,
  MemoryDevice,  ///< this and the next four are of a GPU's allocator
  Address,
  Change,
  Allocated,
  Reserved,
  MarkType,
  Domain,
  Megahertz,
};

/// Numbers are held as their text, since a time has more digits than a double. The texts are
/// valid while the event is visited.
class TraceEvent {
 public:
  bool has(Field field) const { return (present_ & bit(field)) != 0; }
  /// Empty if absent.
  std::string_view operator[](Field field) const {
    return has(field) ? values_[index(field)] : std::string_view();
  }
  std::optional<std::int64_t> integer(Field field) const;
  /// From microseconds.
  std::optional<Ns> time(Field field) const;

  void set(Field field, std::string_view value) {
    values_[index(field)] = value;
    present_ |= bit(field);
  }
  void clear() { present_ = 0; }
  void forEachField(const auto& visit) const {
    for (std::uint64_t rest = present_; rest != 0; rest &= rest - 1) {
      const int field = std::countr_zero(rest);
      visit(static_cast<Field>(field), values_[field]);
    }
  }

 private:
  static constexpr std::size_t index(Field field) { return static_cast<std::size_t>(field); }
  static constexpr std::uint64_t bit(Field field) { return std::uint64_t{1} << index(field); }

  std::array<std::string_view, static_cast<std::size_t>(Field::Megahertz) + 1> values_;
  std::uint64_t present_ = 0;
};

/// Visits the events of a bare array, or of an object's `traceEvents`, in order and on this thread.
/// The file may be gzipped; `force` then lifts the limit on its unpacked size. If there are
/// `telltales`, events whose text has none of them may be passed over. Throws `Error`.
void forEachTraceEvent(const std::string& path, bool force,
                       std::span<const std::string_view> telltales,
                       const std::function<void(const TraceEvent&)>& visit);

}  // namespace rankscope::input::events
