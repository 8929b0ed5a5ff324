#include "support/descriptor_vfs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace rankscope::sqlite {
namespace {

struct File : sqlite3_file {
  int descriptor;
  sqlite3_int64 size;
};

int closeFile(sqlite3_file* file) {
  close(static_cast<File*>(file)->descriptor);
  return SQLITE_OK;
}

int readFile(sqlite3_file* file, void* buffer, int amount, sqlite3_int64 offset) {
  for (auto* rest = static_cast<char*>(buffer); amount > 0;) {
    const ssize_t count = pread(static_cast<File*>(file)->descriptor, rest, amount, offset);
    if (count < 0) return SQLITE_IOERR_READ;
    if (count == 0) {
      std::memset(rest, 0, amount);
      return SQLITE_IOERR_SHORT_READ;
    }
    rest += count;
    offset += count;
    amount -= static_cast<int>(count);
  }
  return SQLITE_OK;
}

int tellSize(sqlite3_file* file, sqlite3_int64* size) {
  *size = static_cast<File*>(file)->size;
  return SQLITE_OK;
}

template <int answer>
constexpr auto kAnswer = [](auto...) { return answer; };

constexpr sqlite3_io_methods kMethods{.iVersion = 1,
                                      .xClose = closeFile,
                                      .xRead = readFile,
                                      .xWrite = kAnswer<SQLITE_READONLY>,
                                      .xTruncate = kAnswer<SQLITE_READONLY>,
                                      .xSync = kAnswer<SQLITE_OK>,
                                      .xFileSize = tellSize,
                                      .xLock = kAnswer<SQLITE_OK>,
                                      .xUnlock = kAnswer<SQLITE_OK>,
                                      .xCheckReservedLock = kAnswer<SQLITE_IOERR>,
                                      .xFileControl = kAnswer<SQLITE_NOTFOUND>,
                                      .xSectorSize = kAnswer<0>,
                                      .xDeviceCharacteristics = kAnswer<SQLITE_IOCAP_IMMUTABLE>};

int openFile(sqlite3_vfs* /*own*/, const char* name, sqlite3_file* file, int flags, int* granted) {
  if ((flags & SQLITE_OPEN_MAIN_DB) == 0) {  // a temporary file, as for a large sort
    sqlite3_vfs* usual = sqlite3_vfs_find(nullptr);
    return usual->xOpen(usual, name, file, flags, granted);
  }
  const int descriptor =
      fcntl(static_cast<int>(sqlite3_uri_int64(name, "descriptor", -1)), F_DUPFD_CLOEXEC, 0);
  *static_cast<File*>(file) = {
      {descriptor < 0 ? nullptr : &kMethods}, descriptor, sqlite3_uri_int64(name, "size", 0)};
  if (granted != nullptr) *granted = flags;
  return descriptor < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

int keepPath(sqlite3_vfs* /*own*/, const char* name, int room, char* path) {
  sqlite3_snprintf(room, path, "%s", name);
  return SQLITE_OK;
}

const char* registerVfs() {
  static sqlite3_vfs vfs = *sqlite3_vfs_find(nullptr);
  vfs.zName = "rankscope-descriptor";
  vfs.szOsFile = std::max<int>(vfs.szOsFile, sizeof(File));
  vfs.xOpen = openFile;
  vfs.xFullPathname = keepPath;
  sqlite3_vfs_register(&vfs, /*makeDflt=*/0);
  return vfs.zName;
}

}  // namespace

std::string uriQueryFor(int descriptor, std::uint64_t size) {
  static const char* const name = registerVfs();
  return fmt::format("?vfs={}&immutable=1&descriptor={}&size={}", name, descriptor, size);
}

}  // namespace rankscope::sqlite
