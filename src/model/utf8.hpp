// Names reach results as UTF-8, whatever the file system or the dump holds.
#pragma once

#include <string>
#include <string_view>

namespace rankscope {

inline bool isAscii(std::string_view text) {
  unsigned char bits = 0;
  for (const unsigned char byte : text) bits |= byte;
  return bits < 0x80;
}

/// Bytes that are not UTF-8 become U+FFFD.
std::string validUtf8(std::string_view text);

}  // namespace rankscope
