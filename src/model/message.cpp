#include "rankscope/message.hpp"

#include <boost/iostreams/device/array.hpp>
#include <boost/iostreams/stream_buffer.hpp>
#include <istream>
#include <ostream>

namespace rankscope::detail {

namespace {

/// Counts what is written, and appends it to `target` if there is one.
class Sink final : public std::streambuf {
 public:
  std::size_t size = 0;
  Bytes* target = nullptr;

 private:
  std::streamsize xsputn(const char* data, std::streamsize count) override {
    size += static_cast<std::size_t>(count);
    if (target != nullptr) target->append(data, static_cast<std::size_t>(count));
    return count;
  }
};

}  // namespace

Bytes writeArchive(const std::function<void(cereal::BinaryOutputArchive&)>& write) {
  Sink sink;
  std::ostream stream(&sink);
  const auto writeOnce = [&] {
    cereal::BinaryOutputArchive archive(stream);
    write(archive);
  };
  // Measured first: messages are large and are kept, so a buffer must not grow by doubling.
  writeOnce();
  Bytes bytes;
  bytes.reserve(sink.size);
  sink.target = &bytes;
  writeOnce();
  return bytes;
}

void readArchive(std::string_view bytes,
                 const std::function<void(cereal::BinaryInputArchive&)>& read) {
  boost::iostreams::stream_buffer<boost::iostreams::array_source> buffer(bytes.data(),
                                                                         bytes.size());
  std::istream stream(&buffer);
  cereal::BinaryInputArchive archive(stream);
  read(archive);
}

}  // namespace rankscope::detail
