#include "base/transcode.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <cstdint>

#include "base/text.hpp"

namespace hello {
namespace {

using namespace std::string_view_literals;

/// UTF-32LE's mark begins with UTF-16LE's, so it comes first.
constexpr std::pair<std::string_view, std::string_view> kByteOrderMarks[] = {{"\xef\xbb\xbf", "UTF-8"},
                                                                             {"\xff\xfe\0\0"sv, "UTF-32LE"},
                                                                             {"\0\0\xfe\xff"sv, "UTF-32BE"},
                                                                             {"\xff\xfe", "UTF-16LE"},
                                                                             {"\xfe\xff", "UTF-16BE"}};

/// A peer can name the charset, so it must not reach every module and option that iconv has.
constexpr std::string_view kSupportedFamilies[] = {"utf16", "utf32", "iso8859", "cp125", "latin1"};

/// The spelling that iconv knows: `Windows-1252` gives `cp1252`.
std::string iconv_name(std::string_view charset) {
  std::string name = to_lower(charset);
  std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return name.starts_with("windows") ? "cp" + name.substr("windows"sv.size()) : name;
}

}  // namespace

std::string_view to_utf8(std::string_view bytes, std::string_view charset, std::string& storage,
                         const std::function<void(std::size_t)>& on_allocate) {
  const std::size_t size = bytes.size();
  for (const auto& [mark, marked_charset] : kByteOrderMarks) {
    if (!bytes.starts_with(mark)) continue;
    while (bytes.starts_with(mark)) bytes.remove_prefix(mark.size());
    charset = marked_charset;
    break;
  }
  if (charset.empty()) return bytes;
  const std::string name = iconv_name(charset);
  if (name == "utf8" || name == "usascii" || name == "ascii") return bytes;

  const bool is_supported =
      std::ranges::any_of(kSupportedFamilies, [&](auto family) { return name.starts_with(family); });
  const std::size_t capacity = bytes.size() * 3;
  if (is_supported) {
    if (on_allocate) on_allocate(capacity);
    storage.resize(capacity);
  }
  iconv_t converter = is_supported ? iconv_open("UTF-8", name.c_str()) : nullptr;
  if (!is_supported || reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw UnsupportedCharset(fmt::format(
        "the charset \"{}\" is not supported: use UTF-8, UTF-16, UTF-32, ISO-8859-x or windows-125x",
        printable(charset, 40)));
  }
  char* from = const_cast<char*>(bytes.data());
  char* to = storage.data();
  std::size_t unread = bytes.size();
  std::size_t room = capacity;
  iconv(converter, &from, &unread, &to, &room);
  iconv(converter, nullptr, nullptr, &to, &room);  // windows-1255 and -1258 hold the last letter back.
  iconv_close(converter);
  if (unread != 0) {
    throw UsageError(fmt::format("the text is not {}, at byte {}", printable(charset, 40), size - unread));
  }
  storage.resize(capacity - room);
  return storage;
}

}  // namespace hello
