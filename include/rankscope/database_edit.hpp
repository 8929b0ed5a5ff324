// Changing a rank's profiler database, or a copy of it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/table.hpp"

namespace rankscope {

/// One transaction on one SQLite file: without `commit`, nothing of it is kept. Failures throw
/// `Error`, naming the file.
class DatabaseEdit {
 public:
  static DatabaseEdit inPlace(const std::string& path);
  /// Copies `original`, which stays as it is, to the new file `copy` and edits that. No one can
  /// read the copy who cannot read the original.
  static DatabaseEdit ofCopy(const std::string& original, const std::string& copy);

  DatabaseEdit(DatabaseEdit&&) noexcept;
  ~DatabaseEdit();

  /// Empty if there is no such table.
  std::vector<std::string> columnNames(std::string_view table) const;
  /// The cells are valid during the call.
  void query(const std::string& sql, const std::function<void(std::span<const Cell>)>& onRow) const;

  void execute(const std::string& sql);
  /// Runs `sql` once for each row of `parameters`, whose cells are bound to its `?` in order.
  void executeForEach(const std::string& sql, const Table& parameters);
  /// Makes `rows` the table of that name, in place of any that exists.
  void replaceTable(const Table& rows);

  /// The last call.
  void commit();

 private:
  struct State;
  explicit DatabaseEdit(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace rankscope
