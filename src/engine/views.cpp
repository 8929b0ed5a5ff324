#include "engine/views.hpp"

#include <fmt/core.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>

namespace rankscope::engine {
namespace {

namespace fs = std::filesystem;

// Types as statfs(2) gives them. A file system in neither list is treated with care both ways.
constexpr auto kNodeFileSystems = std::to_array<std::uint32_t>({
    0x0000ef53,  // ext2 to ext4
    0x01021994,  // tmpfs
    0x2fc12fc1,  // ZFS
    0x58465342,  // XFS
    0x794c7630,  // overlay
    0x9123683e,  // Btrfs
    0xf2f52010,  // F2FS
});
constexpr auto kNetworkFileSystems = std::to_array<std::uint32_t>({
    0x00006969,  // NFS
    0x00c36400,  // CephFS
    0x0bd00bd0,  // Lustre
    0x19830326,  // BeeGFS
    0x47504653,  // GPFS
    0xfe534d42,  // SMB2
    0xff534d42,  // CIFS
});

bool liesOnOneOf(const std::string& path, const auto& types) {
  struct statfs status {};
  return statfs(path.c_str(), &status) == 0 &&
         std::ranges::count(types, static_cast<std::uint32_t>(status.f_type)) > 0;
}

/// Containers on one node share it, though their host names may differ.
std::string thisNode() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

std::string thisSite() {
  std::error_code ignored;
  return fmt::format("{}:{}:{}", thisNode(),
                     fs::read_symlink("/proc/self/ns/mnt", ignored).string(),
                     fs::current_path(ignored).string());
}

std::string identityOf(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  // Disks cloned from one image agree in all but the node. The device number is no help on a
  // network file system, where it differs between clients.
  const std::string disk = liesOnOneOf(path, kNodeFileSystems)
                               ? fmt::format("{}:{}", thisNode(), status.st_dev)
                               : std::string();
  return fmt::format("{}:{}:{}.{}:{}", disk, status.st_ino, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec, path);
}

std::string resolved(const std::string& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

std::vector<std::string> mountsBelow(const std::string& folder) {
  std::vector<std::string> mounts;
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent("/proc/self/mounts", "re"),
                                                    endmntent);
  std::array<char, 2 * PATH_MAX> line{};
  mntent entry{};
  while (table && getmntent_r(table.get(), &entry, line.data(), line.size()) != nullptr) {
    if (entry.mnt_dir != folder && isWithin(entry.mnt_dir, folder)) {
      mounts.emplace_back(entry.mnt_dir);
    }
  }
  std::ranges::sort(mounts);
  return mounts;
}

bool areOnOneDevice(const std::string& first, const std::string& second) {
  struct stat one {};
  struct stat other {};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 &&
         one.st_dev == other.st_dev;
}

/// Whether all who share the folder `root` get to the same place by `link`, or get there anyway.
bool leadsAllAlike(const std::string& link, const std::string& root) {
  const std::string target = resolved(link);
  if (target.empty()) return false;
  if (isWithin(target, root) || liesOnOneOf(target, kNetworkFileSystems)) return true;
  return areOnOneDevice(target, root) && !liesOnOneOf(target, kNodeFileSystems);
}

}  // namespace

bool isWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/' || folder == "/");
}

InputView inputViewAt(const std::string& path) {
  const std::string root = resolved(path);
  if (root.empty()) return {};
  InputView seen{identityOf(root), thisSite()};
  for (std::string& mount : mountsBelow(root)) {
    if (liesOnOneOf(mount, kNetworkFileSystems)) {
      seen.view += '\n' + identityOf(mount);
    } else {
      seen.mounts.push_back(std::move(mount));
    }
  }
  return seen;
}

Sight lookAt(const std::string& path) {
  Sight sight{input::findDumps(path), {}};
  const std::string root = resolved(path);
  for (const input::FoundLink& link : std::exchange(sight.listing.links, {})) {
    if (leadsAllAlike(link.path, root)) continue;
    std::error_code ignored;
    sight.branches.push_back(
        {link.dump.empty() ? link.path : link.dump,
         fs::path(link.path).parent_path() / fs::read_symlink(link.path, ignored)});
  }
  for (const std::string& mount : inputViewAt(path).mounts) {
    sight.branches.push_back({mount, mount});
  }
  return sight;
}

input::Listing lookAlong(const std::string& path, const std::vector<Branch>& branches) {
  std::vector<std::string> places = inputViewAt(path).mounts;
  for (const Branch& branch : branches) {
    // Asking for the target spares the shared file system a request for each other node's link.
    std::error_code ignored;
    if (fs::exists(branch.target, ignored)) places.push_back(branch.path);
  }
  return input::findDumpsAt(resolved(path), places);
}

}  // namespace rankscope::engine
