#include "base/transcode.hpp"

#include <iconv.h>

#include <cstdint>

namespace hello {

std::optional<std::size_t> transcode_to_utf8(std::string_view bytes, const char* charset, std::string& out) {
  out.resize(bytes.size() * 3 + 4);
  iconv_t converter = iconv_open("UTF-8", charset);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  char* from = const_cast<char*>(bytes.data());
  char* to = out.data();
  std::size_t unread = bytes.size();
  std::size_t room = out.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv(converter, nullptr, nullptr, &to, &room);
  iconv_close(converter);
  out.resize(out.size() - room);
  return bytes.size() - unread;
}

}  // namespace hello
