#include "base/transcode.hpp"

#include <gmock/gmock.h>

#include "../temporary_folder.hpp"
#include "base/files.hpp"

namespace hello {
namespace {

using namespace std::literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string converted(std::string_view bytes, std::string_view charset = {}) {
  std::string storage;
  return std::string(to_utf8(bytes, charset, storage));
}

TEST(ToUtf8, AByteOrderMarkOverridesTheCharset) {
  for (const std::string_view bytes :
       {"\xef\xbb\xbfxü"sv, "\xff\xfex\0\xfc\0"sv, "\xfe\xff\0x\0\xfc"sv, "\xff\xfe\0\0x\0\0\0\xfc\0\0\0"sv,
        "\0\0\xfe\xff\0\0\0x\0\0\0\xfc"sv}) {
    EXPECT_EQ(converted(bytes), "xü");
    EXPECT_EQ(converted(bytes, "ISO-8859-5"), "xü");
  }
}

TEST(ToUtf8, ConvertsEveryListedCharset) {
  EXPECT_EQ(converted("ü", "UTF-8"), "ü");
  EXPECT_EQ(converted("\0\xfc"sv, "utf-16be"), "ü");
  EXPECT_EQ(converted("\xfc\0"sv, "UTF-16LE"), "ü");
  EXPECT_EQ(converted("\0\0\0\xfc"sv, "UTF-32BE"), "ü");
  EXPECT_EQ(converted("\xfc\0\0\0"sv, "UTF-32LE"), "ü");
  EXPECT_EQ(converted("\xfc", "Latin-1"), "ü");
  EXPECT_EQ(converted("\xa4", "iso_8859-15"), "€");
  EXPECT_EQ(converted("\x80\x80", "Windows-1252"), "€€");
  EXPECT_EQ(converted("\xe0", "cp1255"), "א");
  for (const int part : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15, 16})
    EXPECT_EQ(converted("a\xa0", "ISO-8859-" + std::to_string(part)), "a\u00a0") << part;
  for (int page = 1250; page <= 1258; ++page)
    EXPECT_EQ(converted("\x85z", "windows-" + std::to_string(page)), "…z") << page;
}

TEST(ToUtf8, RefusesOtherCharsetsAndInvalidBytes) {
  for (const char* charset : {"EBCDIC-US", "UTF-7", "ISO-8859-12", "ISO-8859-1//TRANSLIT", "?"})
    EXPECT_THROW(converted("a", charset), UnsupportedCharset) << charset;
  EXPECT_THAT([] { converted("\xfe\xff\0ab"sv); },
              ThrowsMessage<UsageError>(HasSubstr("not UTF-16BE, at byte 4")));
}

TEST(ReadTextFile, GivesUtf8WithLineFeeds) {
  const TemporaryFolder folder;
  const std::string path = folder / "text";
  write_file(path, "\xef\xbb\xbfx\r\ny\rz\n");
  EXPECT_EQ(read_text_file(path), "x\ny\nz\n");
  write_file(path, "\xff\xfex\0\xfc\0\r\0\n\0"sv);
  EXPECT_EQ(read_text_file(path), "xü\n");
  write_file(path, "\xfe\xffx");
  EXPECT_THAT([&] { read_text_file(path); }, ThrowsMessage<UsageError>(HasSubstr(path)));
}

}  // namespace
}  // namespace hello
