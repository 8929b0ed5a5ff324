// Owning handles for HDF5. Failures throw `Error`, to which the caller adds the file's name.
#pragma once

#include <hdf5.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rankscope::hdf5 {

/// Any identifier that HDF5 hands out.
class Handle {
 public:
  /// Throws if `id` stands for a failure.
  explicit Handle(hid_t id);
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle();

  operator hid_t() const { return id_; }
  /// For files and datasets, which are written out only now.
  void close();

 private:
  hid_t id_;
};

void check(herr_t status);

Handle createFile(const std::string& path);
/// `access` is `H5F_ACC_RDONLY` or `H5F_ACC_RDWR`.
Handle openFile(const std::string& path, unsigned access);

/// `name` without what HDF5 takes for a path.
std::string memberName(std::string_view name);
bool hasMember(hid_t group, const std::string& name);
std::vector<std::string> membersOf(hid_t group);
/// Readers list its members in the order in which they were made.
Handle createGroup(hid_t parent, const std::string& name);

/// UTF-8 text of `size` bytes, or of `H5T_VARIABLE` size.
Handle textType(std::size_t size);
/// Does nothing if `text` is empty.
void setAttribute(hid_t object, const char* name, const std::string& text);
void setAttribute(hid_t object, const char* name, std::int64_t number);

using Extent = std::vector<hsize_t>;

/// Compressed in chunks, of which those that are never written take no room and read as `*fill`.
class Dataset {
 public:
  Dataset(hid_t parent, const std::string& name, hid_t type, const Extent& size, Extent chunk,
          const void* fill = nullptr);

  /// `values` hold a block of size `count`, row by row.
  void write(const Extent& start, const Extent& count, const void* values);

  Handle& handle() { return handle_; }

 private:
  Handle type_;
  Handle handle_;
};

}  // namespace rankscope::hdf5
