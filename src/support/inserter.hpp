// Loading rows into SQLite.
#pragma once

#include "support/sqlite.hpp"

namespace rankscope::sqlite {

/// Appends batches of rows to one existing table.
class Inserter {
 public:
  Inserter(const Database& database, const TableSchema& schema);
  void insert(const Table& rows);

  struct Source;

 private:
  Source* source_;  ///< owned by the connection
  Statement copy_;
};

}  // namespace rankscope::sqlite
