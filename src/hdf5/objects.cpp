#include "objects.hpp"

#include <algorithm>
#include <cerrno>

#include "rankscope/error.hpp"
#include "support/output_file.hpp"
#include "support/resources.hpp"

namespace rankscope::hdf5 {
namespace {

/// Higher levels take several times as long for a few per cent.
constexpr unsigned kDeflateLevel = 1;

[[noreturn]] void fail() {
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) throwWriteError("");
  std::string cause;
  const auto keepInnermost = [](unsigned depth, const H5E_error2_t* error, void* kept) {
    if (depth == 0) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  throwIfExhausted(errno);
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepInnermost, &cause);
  throw Error(Text::verbatim("HDF5: " + cause));
}

Handle fileAccess() {
  // After a write has failed, HDF5's own clean-up at exit crashes.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // The results folder has its own lock, and many network file systems have none.
  check(H5Pset_file_locking(access, false, true));
  return access;
}

/// Without the time of writing, equal results are equal files.
Handle timeless(hid_t propertyClass) {
  Handle properties(H5Pcreate(propertyClass));
  check(H5Pset_obj_track_times(properties, false));
  return properties;
}

Handle utf8Names() {
  Handle properties(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_char_encoding(properties, H5T_CSET_UTF8));
  return properties;
}

Handle spaceOf(const Extent& size) {
  return Handle(H5Screate_simple(static_cast<int>(size.size()), size.data(), nullptr));
}

void writeAttribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Handle scalar(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
}

Handle chunked(hid_t type, const Extent& size, Extent chunk, const void* fill) {
  Handle properties = timeless(H5P_DATASET_CREATE);
  if (std::count(size.begin(), size.end(), 0) > 0) return properties;
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    chunk[axis] = std::min(chunk[axis], size[axis]);
  }
  check(H5Pset_chunk(properties, static_cast<int>(chunk.size()), chunk.data()));
  if (H5Tget_class(type) != H5T_STRING) check(H5Pset_shuffle(properties));
  check(H5Pset_deflate(properties, kDeflateLevel));
  if (fill != nullptr) check(H5Pset_fill_value(properties, type, fill));
  return properties;
}

}  // namespace

Handle::Handle(hid_t id) : id_(id) {
  if (id < 0) fail();
}

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

void Handle::close() {
  check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)));
}

void check(herr_t status) {
  if (status < 0) fail();
}

Handle createFile(const std::string& path) {
  const Handle access = fileAccess();
  return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), access));
}

Handle openFile(const std::string& path, unsigned access) {
  return Handle(H5Fopen(path.c_str(), access, fileAccess()));
}

std::string memberName(std::string_view name) {
  std::string member(name.empty() || name == "." ? "_" : name);
  std::ranges::replace(member, '/', '_');
  return member;
}

bool hasMember(hid_t group, const std::string& name) {
  const htri_t found = H5Lexists(group, name.c_str(), H5P_DEFAULT);
  check(found);
  return found > 0;
}

std::vector<std::string> membersOf(hid_t group) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* all) {
    static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return 0;
  };
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

Handle createGroup(hid_t parent, const std::string& name) {
  const Handle properties = timeless(H5P_GROUP_CREATE);
  check(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  return Handle(H5Gcreate2(parent, name.c_str(), utf8Names(), properties, H5P_DEFAULT));
}

Handle textType(std::size_t size) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, size));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  if (size != H5T_VARIABLE) check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  return type;
}

void setAttribute(hid_t object, const char* name, const std::string& text) {
  const char* characters = text.c_str();
  if (!text.empty()) writeAttribute(object, name, textType(H5T_VARIABLE), &characters);
}

void setAttribute(hid_t object, const char* name, std::int64_t number) {
  writeAttribute(object, name, H5T_NATIVE_INT64, &number);
}

Dataset::Dataset(hid_t parent, const std::string& name, hid_t type, const Extent& size,
                 Extent chunk, const void* fill)
    : type_(H5Tcopy(type)),
      handle_(H5Dcreate2(parent, name.c_str(), type, spaceOf(size), utf8Names(),
                         chunked(type, size, std::move(chunk), fill), H5P_DEFAULT)) {}

void Dataset::write(const Extent& start, const Extent& count, const void* values) {
  const Handle place(H5Dget_space(handle_));
  check(H5Sselect_hyperslab(place, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  check(H5Dwrite(handle_, type_, spaceOf(count), place, H5P_DEFAULT, values));
}

}  // namespace rankscope::hdf5
