// The tables of a profiler database that give strings and enumerations their numbers.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "rankscope/events.hpp"
#include "simulate/write/table_loader.hpp"

namespace rankscope::simulation {

class StringIds {
 public:
  explicit StringIds(sqlite::Database& database);

  std::int64_t of(std::string_view text);
  /// All symbols must be of one pool. An absent one is `N/A`.
  std::int64_t of(Symbol symbol);
  /// Shapes are stored in quotes.
  std::int64_t ofShapes(Symbol shapes);
  void flush() { table_.flush(); }

 private:
  TableLoader table_;
  StringPool known_;
  std::vector<std::int64_t> bySymbol_;
  std::vector<std::int64_t> byShapes_;
};

struct Enumeration {
  std::string_view table;
  std::span<const std::string_view> names;  ///< numbered from 0

  /// An absent name is `N/A`, and an unknown one `INVALID_TYPE`.
  int of(Symbol name) const;
};

extern const Enumeration kDataTypes;
extern const Enumeration kLinkTypes;
extern const Enumeration kLinkTypesWithUb;  ///< of newer versions
extern const Enumeration kTransportTypes;
extern const Enumeration kRdmaTypes;

int apiType(CannLayer layer);
int apiType(FrameworkCallKind kind);
int eventType(MarkKind kind);

/// Those of HCCL that are given, and those of API types and MSTX events.
void writeEnumerations(sqlite::Database& database,
                       std::initializer_list<const Enumeration*> ofHccl);

}  // namespace rankscope::simulation
