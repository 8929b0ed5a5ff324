#include "rankscope/message.hpp"

#include <boost/iostreams/device/array.hpp>
#include <boost/iostreams/stream_buffer.hpp>
#include <sstream>

namespace rankscope::detail {

Bytes writeArchive(const std::function<void(cereal::BinaryOutputArchive&)>& write) {
  std::ostringstream stream;
  {
    cereal::BinaryOutputArchive archive(stream);
    write(archive);
  }
  // A copy of exactly the right size: messages are kept, and the stream's buffer grew by doubling.
  return stream.str();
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
