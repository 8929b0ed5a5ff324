#include "input/archives/entry_reader.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <memory>
#include <stdexcept>

namespace rankscope::input {
namespace {

/// libarchive converts names to the thread's locale, and loses those that do not fit it.
class NamesInUtf8 {
 public:
  /// Null where it is not installed: glibc has it built in only from 2.35 on.
  static locale_t locale() {
    static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return unicode;
  }

  NamesInUtf8() : before_(uselocale(locale())) {}
  NamesInUtf8(const NamesInUtf8&) = delete;
  NamesInUtf8& operator=(const NamesInUtf8&) = delete;
  ~NamesInUtf8() { uselocale(before_); }

 private:
  locale_t before_;
};

std::string textOf(const char* text) {
  return text == nullptr ? "" : text;
}

ArchiveEntry::Kind kindOf(archive_entry* entry) {
  using enum ArchiveEntry::Kind;
  if (archive_entry_hardlink(entry) != nullptr) return HardLink;
  const auto type = archive_entry_filetype(entry);
  return type == AE_IFREG ? File : type == AE_IFLNK ? SymbolicLink : Other;
}

class LibarchiveReader final : public EntryReader {
 public:
  explicit LibarchiveReader(const std::string& path) {
    if (!archive_) throw std::bad_alloc();
    for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_zstd,
                               archive_read_support_filter_xz, archive_read_support_filter_bzip2,
                               archive_read_support_format_tar, archive_read_support_format_zip}) {
      support(archive_.get());
    }
    constexpr std::size_t kBlockSize = std::size_t{1} << 18;
    if (archive_read_open_filename(archive_.get(), path.c_str(), kBlockSize) != ARCHIVE_OK) fail();
  }

  std::optional<ArchiveEntry> next() override {
    const NamesInUtf8 names;
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
    if (NamesInUtf8::locale() == nullptr && textOf(archive_entry_pathname(entry)).empty()) {
      throw std::runtime_error("a name beyond ASCII needs the locale C.UTF-8, which is missing");
    }
    return ArchiveEntry{
        kindOf(entry), textOf(archive_entry_pathname(entry)), textOf(archive_entry_hardlink(entry)),
        static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(entry), 0))};
  }

  std::size_t read(std::span<char> buffer) override {
    const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(), buffer.size());
    if (count < 0) fail();
    return static_cast<std::size_t>(count);
  }

 private:
  [[noreturn]] void fail() const {
    throw std::runtime_error(textOf(archive_error_string(archive_.get())));
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

}  // namespace

EntryReader* rankscopeNewEntryReader(const std::string& archive) {
  return new LibarchiveReader(archive);
}

}  // namespace rankscope::input
