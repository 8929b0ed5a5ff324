// Letting SQLite read a file that is already open.
#pragma once

#include <cstdint>
#include <string>

namespace rankscope::sqlite {

/// The query of a URI with which SQLite takes the `size` bytes behind `descriptor` for a database
/// that never changes. It keeps a copy of the descriptor, and ignores the path. Its usual way asks
/// about every folder on that path, and on a network file system each question is a round trip.
std::string uriQueryFor(int descriptor, std::uint64_t size);

}  // namespace rankscope::sqlite
