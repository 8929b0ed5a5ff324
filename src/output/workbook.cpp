#include "output/workbook.hpp"

#include <xlsxwriter.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <memory>

#include "output/excel_text.hpp"
#include "rankscope/error.hpp"
#include "support/resources.hpp"

namespace rankscope::output {
namespace {

/// Excel keeps 15 digits, too few for a timestamp in nanoseconds.
constexpr double kLargestExactInteger = 1e15;

/// Column widths, in characters.
constexpr std::size_t kNumberWidth = 12;
constexpr std::size_t kWidestColumn = 70;

class Workbook {
 public:
  explicit Workbook(const std::string& path) : path_(path) {
    // Rows wait beside the result, since /tmp is often held in memory.
    std::string folder = std::filesystem::absolute(path).parent_path();
    lxw_workbook_options options{};
    options.constant_memory = LXW_TRUE;
    options.tmpdir = folder.data();
    book_.reset(workbook_new_opt(path.c_str(), &options));
    if (!book_) throw std::bad_alloc();
    heading = workbook_add_format(book_.get());
    format_set_bold(heading);
    format_set_bg_color(heading, 0xDDEBF7);
    wrapped = workbook_add_format(book_.get());
    format_set_text_wrap(wrapped);
    format_set_align(wrapped, LXW_ALIGN_VERTICAL_TOP);
    marked = workbook_add_format(book_.get());
    format_set_bg_color(marked, 0xFFC7CE);
    for (std::uint8_t level = 1; lxw_format * &format : indented) {
      format = workbook_add_format(book_.get());
      format_set_indent(format, level++);
    }
  }

  lxw_worksheet* addSheet(std::string_view name) {
    lxw_worksheet* sheet = workbook_add_worksheet(book_.get(), names_.claim(name).c_str());
    if (sheet == nullptr) throwWriteError(path_);
    return sheet;
  }

  void check(lxw_error status) const {
    if (status == LXW_NO_ERROR) return;
    if (status == LXW_ERROR_MEMORY_MALLOC_FAILED) throw std::bad_alloc();
    throwIfExhausted(errno);
    throw ResourceError(tr("cannot write: {}", "无法写入：{}", lxw_strerror(status)),
                        tr("check the disk and its free space", "请检查磁盘及其剩余空间"), path_);
  }

  /// libxlsxwriter does not look whether writing to its temporary files succeeded.
  void endSheet(lxw_worksheet* sheet) {
    std::FILE* rows = sheet->optimize_tmpfile;
    if (std::fflush(rows) != 0 || std::ferror(rows) != 0) throwWriteError(path_);
    xmlBytes_ += ftello(rows);
  }

  void close() {
    constexpr off_t kZipLimit = off_t{3} << 30;
    book_->options.use_zip64 = xmlBytes_ > kZipLimit ? LXW_TRUE : LXW_FALSE;
    errno = 0;
    const lxw_error status = workbook_close(book_.release());
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO)
      throwWriteError(path_);
    check(status);
  }

  lxw_format* heading = nullptr;
  lxw_format* wrapped = nullptr;
  lxw_format* marked = nullptr;
  std::array<lxw_format*, 2> indented{};  ///< for text that begins with tabs, which Excel hides

 private:
  std::string path_;
  std::unique_ptr<lxw_workbook, void (*)(lxw_workbook*)> book_{nullptr, lxw_workbook_free};
  SheetNames names_;
  off_t xmlBytes_ = 0;
};

/// One worksheet, filled from top to bottom.
class Page {
 public:
  Page(Workbook& book, const Sheet& sheet)
      : book_(book),
        columns_(sheet.columns),
        ratioColumns_(sheet.ratioColumns),
        page_(book.addSheet(sheet.name)),
        headingRow_(sheet.banners.empty() ? 0 : 2),
        lastRow_(headingRow_) {
    for (const auto& [first, width, text] : sheet.banners) {
      book_.check(worksheet_merge_range(page_, 0, first, 0, first + width - 1,
                                        cellText(text).c_str(), book.heading));
    }
    for (const ShownColumn& column : columns_) {
      const std::string heading = cellText(column.heading);
      book_.check(worksheet_write_string(page_, headingRow_, states_.size(), heading.c_str(),
                                         book.heading));
      states_.push_back({.width = std::max(kNumberWidth, heading.size() + 2)});
    }
    worksheet_freeze_panes(page_, headingRow_ + 1, 0);
  }

  lxw_row_t rowCount() const { return lastRow_ - headingRow_; }

  void append(const Table& rows, std::size_t row) {
    followRuns(rows, row);
    ++lastRow_;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      write(column, columns_[column].of(rows, row));
    }
  }

  void finish() {
    for (std::size_t column = 0; column < states_.size(); ++column) {
      endRun(column);
      const double width = std::min(states_[column].width + 1, kWidestColumn);
      worksheet_set_column(page_, column, column, width, nullptr);
    }
    if (!states_.empty()) worksheet_autofilter(page_, headingRow_, 0, lastRow_, states_.size() - 1);
    for (const std::size_t column : ratioColumns_) markAboveOne(column);
    book_.endSheet(page_);
  }

 private:
  struct ColumnState {
    std::size_t width = 0;
    lxw_row_t runStart = 0;  ///< 0 if no run is open
    std::string runText{};
    double runNumber = 0;
  };

  void markAboveOne(std::size_t column) {
    if (rowCount() == 0) return;
    lxw_conditional_format rule{};
    rule.type = LXW_CONDITIONAL_TYPE_CELL;
    rule.criteria = LXW_CONDITIONAL_CRITERIA_GREATER_THAN;
    rule.value = 1;
    rule.format = book_.marked;
    book_.check(worksheet_conditional_format_range(page_, headingRow_ + 1, column, lastRow_, column,
                                                   &rule));
  }

  /// A run also ends where one to its left does.
  void followRuns(const Table& rows, std::size_t row) {
    bool ended = rowCount() == 0;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (!columns_[column].mergesRuns) continue;
      ColumnState& state = states_[column];
      const Cell cell = columns_[column].of(rows, row);
      ended = ended || cell.text() != state.runText || cell.real() != state.runNumber;
      if (!ended) continue;
      endRun(column);
      state = {state.width, lastRow_ + 1, std::string(cell.text()), cell.real()};
    }
  }

  /// The cells keep their values under the merged one, for filters and for programs.
  void endRun(std::size_t column) {
    const lxw_row_t first = states_[column].runStart;
    if (first == 0 || first >= lastRow_) return;
    book_.check(worksheet_merge_range(page_, first, column, lastRow_, column, "", nullptr));
  }

  void write(std::size_t column, const Cell& cell) {
    if (cell.isNull()) return;
    if (cell.kind() == Cell::Kind::Text) return writeText(column, cellText(cell.text()));
    if (cell.kind() == Cell::Kind::Integer && std::abs(cell.real()) >= kLargestExactInteger) {
      return writeText(column, std::to_string(cell.integer()));
    }
    if (std::isinf(cell.real())) return writeText(column, cell.real() > 0 ? "inf" : "-inf");
    book_.check(worksheet_write_number(page_, lastRow_, column, cell.real(), nullptr));
  }

  void writeText(std::size_t column, const std::string& text) {
    states_[column].width = std::max(states_[column].width, text.size());
    const bool wraps = columns_[column].mergesRuns || text.find('\n') != std::string::npos;
    const std::size_t tabs =
        std::min({text.find_first_not_of('\t'), text.size(), book_.indented.size()});
    lxw_format* format = wraps ? book_.wrapped : tabs > 0 ? book_.indented.at(tabs - 1) : nullptr;
    book_.check(worksheet_write_string(page_, lastRow_, column, text.c_str(), format));
  }

  Workbook& book_;
  const std::vector<ShownColumn>& columns_;
  const std::vector<std::size_t>& ratioColumns_;
  lxw_worksheet* page_;
  std::vector<ColumnState> states_;
  lxw_row_t headingRow_;
  lxw_row_t lastRow_;
};

}  // namespace

void writeSheets(const std::string& path, const std::vector<Sheet>& sheets) {
  Workbook book(path);
  for (const Sheet& sheet : sheets) {
    auto page = std::make_unique<Page>(book, sheet);
    sheet.table.read([&](const Table& rows) {
      for (std::size_t row = 0; row < rows.rowCount(); ++row) {
        if (page->rowCount() == sheet.rowLimit) {
          page->finish();
          page = std::make_unique<Page>(book, sheet);
        }
        page->append(rows, row);
      }
    });
    page->finish();
  }
  book.close();
}

}  // namespace rankscope::output
