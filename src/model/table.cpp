#include "rankscope/table.hpp"

#include <bit>
#include <stdexcept>

#include "model/utf8.hpp"

namespace rankscope {

Schema declareTable(TableSchema schema) {
  return std::make_shared<const TableSchema>(std::move(schema));
}

Table::Table(Schema schema) : schema_(std::move(schema)), width_(schema_->columns.size()) {}

void Table::addRow(std::span<const Cell> cells) {
  if (cells.size() != width_) {
    throw std::logic_error("a row of " + schema_->name + " has the wrong number of cells");
  }
  std::size_t index = kinds_.size();
  kinds_.resize(index + width_);
  slots_.resize(index + width_);
  for (const Cell& cell : cells) {
    kinds_[index] = static_cast<std::uint8_t>(cell.kind());
    if (cell.kind() == Cell::Kind::Text) {
      slots_[index] = storeText(cell.text(), index);
    } else if (cell.kind() == Cell::Kind::Real) {
      slots_[index] = std::bit_cast<std::uint64_t>(cell.real());
    } else {
      slots_[index] = static_cast<std::uint64_t>(cell.integer());
    }
    ++index;
  }
}

std::uint64_t Table::storeText(std::string_view text, std::size_t index) {
  // Keys mostly repeat the cell above, whose text is then shared.
  if (index >= width_ && kinds_[index - width_] == kinds_[index] &&
      textAt(slots_[index - width_]) == text) {
    return slots_[index - width_];
  }
  std::string mended;
  if (!isAscii(text)) text = mended = validUtf8(text);
  if (text.size() >> kLengthBits != 0) {
    throw std::length_error("a cell of " + schema_->name + " is longer than 256 MiB");
  }
  const std::uint64_t slot = (text_.size() << kLengthBits) | text.size();
  text_ += text;
  return slot;
}

void Table::append(const Table& more) {
  std::vector<Cell> cells(more.width_);
  for (std::size_t row = 0; row < more.rowCount(); ++row) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      cells[column] = more.at(row, column);
    }
    addRow(cells);
  }
}

void Table::reserve(std::size_t rows) {
  kinds_.reserve(rows * width_);
  slots_.reserve(rows * width_);
}

std::size_t Table::columnIndex(std::string_view name) const {
  for (std::size_t column = 0; column < width_; ++column) {
    if (schema_->columns[column].name == name) return column;
  }
  throw std::out_of_range(schema_->name + " has no column " + std::string(name));
}

}  // namespace rankscope
