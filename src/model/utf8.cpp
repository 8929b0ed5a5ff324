#include "model/utf8.hpp"

#include <boost/nowide/utf/convert.hpp>

namespace rankscope {

std::string validUtf8(std::string_view text) {
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

}  // namespace rankscope
