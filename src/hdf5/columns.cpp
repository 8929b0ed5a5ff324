#include "columns.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "rankscope/text.hpp"

namespace rankscope::hdf5 {
namespace {

constexpr std::size_t kChunkBytes = 1 << 18;
constexpr std::int64_t kNullInteger = std::numeric_limits<std::int64_t>::min();

/// `spare` holds the digits of a number.
std::string_view textOf(const Cell& cell, std::string& spare) {
  if (cell.kind() == Cell::Kind::Integer) return spare = std::to_string(cell.integer());
  if (cell.kind() == Cell::Kind::Real) return spare = fmt::format("{}", cell.real());
  return cell.text();
}

/// What a column holds. A cell that does not fit the declared type widens the dataset's.
struct Survey {
  Cell::Kind kind = Cell::Kind::Integer;
  bool hasNull = false;
  std::size_t longest = 1;
  std::size_t textBytes = 0;
};

Cell::Kind declaredKind(const Column& column) {
  if (column.type == ColumnType::Text) return Cell::Kind::Text;
  return column.type == ColumnType::Integer ? Cell::Kind::Integer : Cell::Kind::Real;
}

void include(Survey& survey, const Cell& cell) {
  constexpr std::size_t kLongestNumber = 24;
  survey.kind = std::max(survey.kind, cell.kind());
  survey.hasNull = survey.hasNull || cell.isNull();
  const bool isNumber = cell.kind() == Cell::Kind::Integer || cell.kind() == Cell::Kind::Real;
  const std::size_t size = isNumber ? kLongestNumber : cell.text().size();
  survey.longest = std::max(survey.longest, size);
  survey.textBytes += size;
}

/// Text is padded to one length, since HDF5 compresses no other, unless a few long cells would
/// make that many times the work.
bool isRagged(const Survey& survey, std::size_t rowCount) {
  constexpr std::size_t kShort = 256;
  constexpr std::size_t kMostPadding = 8;
  return survey.kind == Cell::Kind::Text && survey.longest > kShort &&
         survey.longest * rowCount > kMostPadding * survey.textBytes;
}

Handle typeOf(const Survey& survey, bool ragged) {
  if (survey.kind == Cell::Kind::Text) return textType(ragged ? H5T_VARIABLE : survey.longest);
  return Handle(H5Tcopy(survey.kind == Cell::Kind::Integer ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE));
}

std::string freeName(hid_t group, const Column& column) {
  std::string name = memberName(column.name);
  while (hasMember(group, name)) name += '_';
  return name;
}

/// Fills one dataset a chunk at a time.
class ColumnWriter {
 public:
  ColumnWriter(hid_t group, const Column& column, const Survey& survey, std::size_t rowCount)
      : kind_(survey.kind),
        isRagged_(isRagged(survey, rowCount)),
        cellBytes_(kind_ == Cell::Kind::Text ? survey.longest : sizeof(double)),
        chunkRows_(std::max<std::size_t>(kChunkBytes / (isRagged_ ? 256 : cellBytes_), 1)),
        dataset_(group, freeName(group, column), typeOf(survey, isRagged_), {rowCount},
                 {chunkRows_}) {
    setAttribute(dataset_.handle(), "units", column.unit);
    setAttribute(dataset_.handle(), "meaning", column.meaning);
    if (survey.hasNull && kind_ == Cell::Kind::Integer) {
      setAttribute(dataset_.handle(), "missing_value", kNullInteger);
    }
  }

  void append(const Cell& cell) {
    if (kind_ == Cell::Kind::Integer) {
      appendRaw(cell.isNull() ? kNullInteger : cell.integer());
    } else if (kind_ == Cell::Kind::Real) {
      appendRaw(cell.isNull() ? std::nan("") : cell.real());
    } else if (isRagged_) {
      texts_.emplace_back(textOf(cell, digits_));
    } else {
      const std::string_view text = textOf(cell, digits_);
      bytes_.append(text).append(cellBytes_ - text.size(), '\0');
    }
    if (++pending_ == chunkRows_) flush();
  }

  void close() {
    if (pending_ > 0) flush();
    dataset_.handle().close();
  }

 private:
  void appendRaw(auto value) { bytes_.append(reinterpret_cast<const char*>(&value), sizeof value); }

  void flush() {
    for (const std::string& text : texts_) appendRaw(text.c_str());
    dataset_.write({written_}, {pending_}, bytes_.data());
    written_ += std::exchange(pending_, 0);
    bytes_.clear();
    texts_.clear();
  }

  Cell::Kind kind_;
  bool isRagged_;
  std::size_t cellBytes_;
  std::size_t chunkRows_;
  Dataset dataset_;
  std::string bytes_;               ///< the pending cells as HDF5 takes them
  std::vector<std::string> texts_;  ///< of a ragged column, for which it takes pointers
  std::string digits_;
  std::size_t pending_ = 0;
  std::size_t written_ = 0;
};

void forEachCell(const Table& rows, const auto& use) {
  const std::size_t rowCount = rows.rowCount();
  const std::size_t width = rows.schema().columns.size();
  for (std::size_t row = 0; row < rowCount; ++row) {
    for (std::size_t column = 0; column < width; ++column) use(column, rows.at(row, column));
  }
}

}  // namespace

void writeColumns(hid_t parent, const output::TableStream& table) {
  const std::vector<Column>& columns = table.schema->columns;
  std::vector<Survey> surveys;
  surveys.reserve(columns.size());
  for (const Column& column : columns) surveys.push_back({declaredKind(column)});
  std::size_t rowCount = 0;
  table.read([&](const Table& rows) {
    rowCount += rows.rowCount();
    forEachCell(rows,
                [&](std::size_t column, const Cell& cell) { include(surveys[column], cell); });
  });

  const Handle group = createGroup(parent, memberName(table.schema->name));
  setAttribute(group, "meaning", table.schema->meaning);
  std::vector<ColumnWriter> writers;
  writers.reserve(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    writers.emplace_back(group, columns[i], surveys[i], rowCount);
  }
  table.read([&](const Table& rows) {
    forEachCell(rows, [&](std::size_t column, const Cell& cell) { writers[column].append(cell); });
  });
  for (ColumnWriter& writer : writers) writer.close();
}

}  // namespace rankscope::hdf5
