#include <brotli/encode.h>
#include <gmock/gmock.h>
#include <zlib.h>
#include <zstd.h>

#include "base/random.hpp"
#include "http/client/content_decoder.hpp"
#include "http/client/cookie_jar.hpp"

namespace hello::http {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr CookieJar::Place kPage{"www.example.com", "/shop/page"};

/// What goes to `to`, `later` after `kPage` has set the cookies.
std::string sent(std::initializer_list<std::string_view> set_cookies, const CookieJar::Place& to = kPage,
                 Duration later = {}) {
  CookieJar jar;
  for (const std::string_view each : set_cookies) jar.store(each, kPage, TimePoint());
  std::string header;
  jar.append_to(header, to, TimePoint() + later);
  return header;
}

TEST(CookieJar, ACookieIsKeyedByNameDomainAndPathAndTheLongestPathGoesFirst) {
  EXPECT_EQ(sent({"a=1; Path=/", "b=2", " a = 3 ", "b=4", "a=5; path=/"}), "b=4; a=3; a=5");
  EXPECT_EQ(sent({"a=\"x,y\"==", "novalue", "=1", "b="}), "a=\"x,y\"==; b=");
}

TEST(CookieJar, GoesOnlyToItsHostPathAndScheme) {
  EXPECT_EQ(sent({"a=1"}, {"WWW.example.com", "/shop"}), "a=1");
  EXPECT_EQ(sent({"a=1"}, {"www.example.com", "/shopping"}), "");
  EXPECT_EQ(sent({"a=1", "b=2; Domain=.Example.com"}, {"api.example.com", "/shop/"}), "b=2");
  EXPECT_EQ(sent({"a=1"}, {"sub.www.example.com", "/shop/"}), "");
  EXPECT_EQ(sent({"a=1; Domain=example.com"}, {"badexample.com", "/shop/"}), "");
  EXPECT_EQ(sent({"a=1; Domain=com", "b=1; Domain=other.com"}, {"other.com", "/shop/"}), "");
  EXPECT_EQ(sent({"a=1; Secure"}), "");
  EXPECT_EQ(sent({"a=1; Secure"}, {kPage.host, kPage.path, true}), "a=1");
}

TEST(CookieJar, LoopbackIsSecure) {
  const auto comes_back = [](std::string_view host) {
    CookieJar jar;
    jar.store("a=1; Secure", {host, "/"}, TimePoint());
    std::string header;
    jar.append_to(header, {host, "/"}, TimePoint());
    return header == "a=1";
  };
  for (const char* host : {"localhost", "Shop.LocalHost", "127.0.0.1", "127.8.0.2", "::1"})
    EXPECT_TRUE(comes_back(host)) << host;
  for (const char* host : {"notlocalhost", "localhost.example", "127.example", "128.0.0.1", "::2"})
    EXPECT_FALSE(comes_back(host)) << host;
}

TEST(CookieJar, ExpiresAndMaxAgeComesFirst) {
  EXPECT_EQ(sent({"a=1; Max-Age=2"}, kPage, 1s), "a=1");
  EXPECT_EQ(sent({"a=1; Max-Age=2"}, kPage, 2s), "");
  EXPECT_EQ(sent({"a=1", "b=1", "a=; Max-Age=-1", "b=; expires=Thu, 01-Jan-1970 00:00:01 GMT"}), "");
  EXPECT_EQ(sent({"a=1; Max-Age=99999999999999999999; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
                  "b=1; Max-Age=x; Expires=soon", "c=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT"}),
            "a=1; b=1; c=1");
  for (const char* date :
       {"Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"})
    EXPECT_EQ(parse_cookie_date(date), std::chrono::sys_seconds(784111777s)) << date;
  EXPECT_FALSE(parse_cookie_date("30 Feb 2020 00:00:00"));
}

TEST(CookieJar, IsBoundedAndYieldsToACookieThatTheUserWrote) {
  CookieJar jar;
  for (int n = 0; n < 1000; ++n) jar.store("c" + std::to_string(n) + "=" + std::to_string(n), kPage, {});
  jar.store("big=" + std::string(5000, 'x'), kPage, {});
  EXPECT_EQ(jar.values().size(), CookieJar::kMostCookies);
  std::string header = "c820=mine";
  jar.append_to(header, kPage, {});
  EXPECT_THAT(header, testing::StartsWith("c820=mine; c821=821;"));
}

std::string compressed(std::string_view coding, const std::string& text) {
  std::string out(text.size() + 1000, '\0');
  std::size_t size = out.size();
  auto* to = reinterpret_cast<unsigned char*>(out.data());
  const auto* from = reinterpret_cast<const unsigned char*>(text.data());
  if (coding == "zstd") size = ZSTD_compress(to, size, from, text.size(), 1);
  if (coding == "br") BrotliEncoderCompress(1, 22, BROTLI_MODE_GENERIC, text.size(), from, &size, to);
  if (coding == "deflate") compress2(to, &size, from, text.size(), 1);
  out.resize(size);
  return out;
}

class Decoding : public testing::TestWithParam<const char*> {
 protected:
  std::string decoded(std::string_view body, std::size_t piece_size = SIZE_MAX,
                      const char* coding = GetParam()) {
    std::string out;
    decoder_.begin();
    decoder_.add_coding(coding);
    for (; !body.empty(); body.remove_prefix(std::min(piece_size, body.size())))
      decoder_.decode(body.substr(0, piece_size), [&](std::string_view piece) { out += piece; });
    return out;
  }

  ContentDecoder decoder_;
  const std::string text_ = Random(1).bytes(500) + std::string(200'000, 'x') + Random(2).bytes(500);
  const std::string body_ = compressed(GetParam(), text_);
};
INSTANTIATE_TEST_SUITE_P(, Decoding, testing::Values("deflate", "br", "zstd"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Decoding, GivesTheSameHoweverTheBodyIsCut) {
  for (const std::size_t piece_size : {std::size_t{1}, std::size_t{700}, SIZE_MAX}) {
    EXPECT_TRUE(decoded(body_, piece_size) == text_);
    EXPECT_EQ(decoder_.fault(), "");
  }
  EXPECT_EQ(decoded(""), "");
  EXPECT_EQ(decoder_.fault(), "");
}

TEST_P(Decoding, DeflateMayLackItsHeader) {
  const std::string wrapped = compressed("deflate", text_);
  for (const std::string& body : {wrapped.substr(2, wrapped.size() - 6), wrapped}) {
    EXPECT_TRUE(decoded(body, 1, "deflate") == text_);
    EXPECT_EQ(decoder_.fault(), "");
  }
}

TEST_P(Decoding, ABodyThatIsCutShortOrIsSomethingElseIsAFault) {
  decoded(body_.substr(0, body_.size() - 1));
  EXPECT_THAT(decoder_.fault(), HasSubstr("ends in the middle"));
  for (const std::string& wrong :
       {std::string("plain text, whatever the header says"), body_ + "and some more text"}) {
    decoded(wrong);
    EXPECT_NE(decoder_.fault(), "");
  }
  decoded(body_, 100, "compress");
  EXPECT_THAT(decoder_.fault(), HasSubstr("'compress', which was not asked for"));
  EXPECT_TRUE(decoded(body_) == text_);
}

TEST_P(Decoding, StopsABodyThatExpandsWithoutMeasure) {
  const std::string mebibyte = compressed(GetParam(), std::string(1 << 20, '\0'));
  std::uint64_t size = 0;
  decoder_.begin();
  decoder_.add_coding(GetParam());
  for (int i = 0; i < 100'000; ++i)
    decoder_.decode(mebibyte, [&](std::string_view piece) { size += piece.size(); });
  EXPECT_EQ(size / (1 << 20), 64U);
  EXPECT_THAT(decoder_.fault(), HasSubstr("expands past the limit"));
}

}  // namespace
}  // namespace hello::http
