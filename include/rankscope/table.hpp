// The one kind of result. A table is declared once; every writer and the reference follow that.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/symbol.hpp"

namespace rankscope {

/// The declared SQLite types. `Numeric` stores whole reals as integers.
enum class ColumnType : std::uint8_t { Integer, Real, Numeric, Text };

struct Column {
  std::string name;
  ColumnType type = ColumnType::Text;
  std::string unit{};  ///< `ns`, `us`, `ms`, `MB`, `GB/s`, `%`; empty if it has none
  std::string meaning{};
  std::string textHeader{};  ///< the heading in `TableSchema::textFile`, if not `name`
  double textDivisor = 1;    ///< values there are divided by this, as 1000 for ns shown in us
  bool textHidden = false;   ///< left out of that file
  bool mergesRuns = false;   ///< in workbooks, a run of equal cells is shown as one

  void serialize(auto& archive) {
    archive(name, type, unit, meaning, textHeader, textDivisor, textHidden, mergesRuns);
  }
};

struct TableSchema {
  std::string name;
  std::string meaning{};  ///< what one row is
  std::vector<Column> columns{};
  /// Its file in the text export, below the results folder: `HcclSum/all_stats.csv`. Empty if the
  /// text export holds these rows in another form. One that ends in `.xlsx` is a workbook. A
  /// column's name in braces gives a file for each of its values: `Modules/rank_{rankID}.xlsx`.
  std::string textFile{};
  /// That other form: it goes to `textFile` alone, and its twin to every other format.
  bool textOnly = false;
  /// The column that its notebook plots. If empty, one is chosen by unit.
  std::string plotted{};

  void serialize(auto& archive) { archive(name, meaning, columns, textFile, textOnly, plotted); }
};

using Schema = std::shared_ptr<const TableSchema>;
Schema declareTable(TableSchema schema);

/// A value on its way into or out of a table. It does not own its text.
class Cell {
 public:
  enum class Kind : std::uint8_t { Null, Integer, Real, Text };

  Cell() = default;
  Cell(std::nullopt_t) {}
  Cell(std::integral auto value) : kind_(Kind::Integer), integer_(value) {}
  /// NaN becomes null.
  Cell(double value) : kind_(__builtin_isnan(value) ? Kind::Null : Kind::Real), real_(value) {}
  Cell(std::string_view value) : kind_(Kind::Text), text_(value) {}
  Cell(const std::string& value) : Cell(std::string_view(value)) {}
  Cell(const char* value) : Cell(std::string_view(value)) {}
  Cell(Symbol value) : kind_(value ? Kind::Text : Kind::Null), text_(value.view()) {}
  template <typename T>
  Cell(const std::optional<T>& value) : Cell(value ? Cell(*value) : Cell()) {}

  Kind kind() const { return kind_; }
  bool isNull() const { return kind_ == Kind::Null; }
  /// Numbers convert into each other; anything else gives 0 or the empty string.
  std::int64_t integer() const {
    return kind_ == Kind::Real ? static_cast<std::int64_t>(real_) : integer_;
  }
  double real() const { return kind_ == Kind::Real ? real_ : static_cast<double>(integer_); }
  std::string_view text() const { return text_; }

 private:
  Kind kind_ = Kind::Null;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string_view text_;
};

/// Rows of one schema, packed so that they travel between processes as a few blocks of bytes.
/// A result may be made of many `Table`s of one name, each a batch of its rows.
class Table {
 public:
  Table() = default;
  explicit Table(Schema schema);

  /// One value per column, each convertible to a `Cell`.
  template <typename... Values>
  void add(const Values&... values) {
    const Cell cells[] = {Cell(values)...};
    addRow(cells);
  }
  /// Throws `std::logic_error` unless there is one cell per column.
  void addRow(std::span<const Cell> cells);
  void append(const Table& more);
  void reserve(std::size_t rows);

  const TableSchema& schema() const { return *schema_; }
  const Schema& sharedSchema() const { return schema_; }
  std::size_t rowCount() const { return width_ == 0 ? 0 : kinds_.size() / width_; }
  bool empty() const { return kinds_.empty(); }
  /// Throws `std::out_of_range` for an unknown name.
  std::size_t columnIndex(std::string_view name) const;

  /// Its text is valid until the table changes.
  Cell at(std::size_t row, std::size_t column) const {
    const std::size_t index = row * width_ + column;
    const std::uint64_t slot = slots_[index];
    switch (static_cast<Cell::Kind>(kinds_[index])) {
      case Cell::Kind::Integer:
        return static_cast<std::int64_t>(slot);
      case Cell::Kind::Real:
        return __builtin_bit_cast(double, slot);
      case Cell::Kind::Text:
        return textAt(slot);
      case Cell::Kind::Null:
        break;
    }
    return {};
  }
  Cell at(std::size_t row, std::string_view column) const { return at(row, columnIndex(column)); }

  void save(auto& archive) const { archive(*schema_, kinds_, slots_, text_); }
  void load(auto& archive) {
    TableSchema schema;
    archive(schema, kinds_, slots_, text_);
    width_ = schema.columns.size();
    schema_ = declareTable(std::move(schema));
  }

 private:
  // A text slot holds the offset into `text_` above the length.
  static constexpr int kLengthBits = 28;
  std::string_view textAt(std::uint64_t slot) const {
    return {text_.data() + (slot >> kLengthBits), slot & ((1U << kLengthBits) - 1)};
  }
  std::uint64_t storeText(std::string_view text, std::size_t index);

  Schema schema_;
  std::size_t width_ = 0;
  std::vector<std::uint8_t> kinds_;
  std::vector<std::uint64_t> slots_;
  std::string text_;
};

}  // namespace rankscope
