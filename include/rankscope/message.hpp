// Values on their way between processes. Numbers, enums, strings, vectors, pairs and optionals
// can be sent, and any struct with `void serialize(auto& archive) { archive(a, b, c); }`.
// A `Symbol` cannot: send its text.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace rankscope {

using Bytes = std::string;

namespace detail {
Bytes writeArchive(const std::function<void(cereal::BinaryOutputArchive&)>& write);
void readArchive(std::string_view bytes,
                 const std::function<void(cereal::BinaryInputArchive&)>& read);
}  // namespace detail

template <typename T>
Bytes pack(const T& value) {
  return detail::writeArchive([&](cereal::BinaryOutputArchive& archive) { archive(value); });
}

/// `T` must be the type that was packed.
template <typename T>
T unpack(std::string_view bytes) {
  T value{};
  detail::readArchive(bytes, [&](cereal::BinaryInputArchive& archive) { archive(value); });
  return value;
}

/// In a `serialize`, `archive(Block(rows))` copies a vector of pointer-free structs in one piece.
template <typename T>
class Block {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Block(std::vector<T>& rows) : rows_(rows) {}

  void serialize(auto& archive) {
    std::uint64_t count = rows_.size();
    archive(count);
    rows_.resize(count);
    if (count > 0) archive(cereal::binary_data(rows_.data(), count * sizeof(T)));
  }

 private:
  std::vector<T>& rows_;
};

struct Message {
  int rank = -1;      ///< sent from `map` or `revisit`: the rank it was made from
  std::string key{};  ///< sent from `combine`: the key it was made from
  Bytes bytes{};

  template <typename T>
  T as() const {
    return unpack<T>(bytes);
  }
  void serialize(auto& archive) { archive(rank, key, bytes); }
};

}  // namespace rankscope
