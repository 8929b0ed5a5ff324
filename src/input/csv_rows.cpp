#include "input/csv_rows.hpp"

#include <algorithm>
#include <cctype>

#include "input/limits.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

constexpr std::size_t kBufferSize = std::size_t{1} << 16;

bool namesColumn(std::string_view line, char separator,
                 std::initializer_list<std::string_view> keys) {
  const auto cells = split(line, separator);
  return cells.size() > 1 && std::ranges::find_first_of(cells, keys, sameColumnName) != cells.end();
}

}  // namespace

bool sameColumnName(std::string_view a, std::string_view b) {
  const auto letters = [](std::string_view name) {
    std::string kept = lowerCase(name);
    std::erase_if(kept, [](unsigned char c) { return std::isalnum(c) == 0; });
    return kept;
  };
  return letters(a) == letters(b);
}

CsvRows::CsvRows(const std::string& path, std::initializer_list<std::string_view> keys)
    : file_(path), buffer_(std::min(file_.size(), kBufferSize), '\0') {
  refill();
  skipToHeader(keys);
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator_));
  csv_set_blk_size(&parser_, kBufferSize);
}

CsvRows::~CsvRows() {
  csv_free(&parser_);
}

void CsvRows::refill() {
  unread_ = {buffer_.data(), file_.read(buffer_)};
}

void CsvRows::skipToHeader(std::initializer_list<std::string_view> keys) {
  if (unread_.starts_with("\xFF\xFE") || unread_.starts_with("\xFE\xFF")) {
    throw Error(tr("the file is UTF-16 text", "文件是 UTF-16 编码"),
                tr("save it as CSV in UTF-8", "请另存为 UTF-8 编码的 CSV"), path());
  }
  unread_ = withoutByteOrderMark(unread_);
  if (unread_.find('\n') == std::string_view::npos) lineEnd_ = '\r';
  for (const std::string_view line : split(unread_, lineEnd_)) {
    for (const char separator : {',', ';', '\t', '|'}) {
      if (!namesColumn(line, separator, keys)) continue;
      separator_ = separator;
      unread_.remove_prefix(line.data() - unread_.data());
      return;
    }
    ++line_;
  }
  throwDamaged(path(), tr("no header with the column \"{}\" was found", "未找到含有列“{}”的表头",
                          *keys.begin()));
}

void CsvRows::onCell(void* text, std::size_t size, void* self) {
  auto& rows = *static_cast<CsvRows*>(self);
  if (size > 0) rows.cells_.append(static_cast<const char*>(text), size);
  rows.cellEnds_.push_back(rows.cells_.size());
}

void CsvRows::onRow(int /*terminator*/, void* self) {
  static_cast<CsvRows*>(self)->rowComplete_ = true;
}

bool CsvRows::parseLine() {
  if (unread_.empty()) refill();
  if (unread_.empty()) {
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser_, onCell, onRow, this) != 0) {
      throwDamaged(path(), tr("line {}: the file ends inside a quoted cell",
                              "第 {} 行：文件在引号内中断", line_));
    }
    return false;
  }
  if (atLineStart_) ++line_;
  const std::size_t end = unread_.find(lineEnd_);
  atLineStart_ = end != std::string_view::npos;
  const std::size_t size = atLineStart_ ? end + 1 : unread_.size();
  if (csv_parse(&parser_, unread_.data(), size, onCell, onRow, this) != size) {
    throw std::bad_alloc();
  }
  unread_.remove_prefix(size);
  return true;
}

bool CsvRows::next() {
  for (bool more = true; more;) {
    cells_.clear();
    cellEnds_.clear();
    for (rowComplete_ = false; more && !rowComplete_;) {
      more = parseLine();
      if (cells_.size() + width() + csv_get_buffer_size(&parser_) > kMaxRowSize) {
        throwDamaged(path(), tr("line {}: the row is longer than {} MiB",
                                "第 {} 行：该行超过 {} MiB", line_, kMaxRowSize >> 20));
      }
    }
    if (!trimmed(cells_).empty()) return true;
  }
  return false;
}

}  // namespace rankscope::input
