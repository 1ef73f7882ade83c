#include <gtest/gtest.h>

#include "base/errors.hpp"
#include "http/body.hpp"
#include "http/headers.hpp"
#include "http/url.hpp"

namespace hello::http {
namespace {

TEST(Body, RepeatsItsBlockAndEndsInItsTail) {
  const Body body = Body::repeating("abc", 1, 9).ending_in("XY");
  EXPECT_EQ(body.excerpt(0, 100), "bcabcabXY");
  EXPECT_EQ(body.excerpt(6, 2), "bX");
  EXPECT_EQ(body.agreement(2, "abcabXZ"), 6U);
  EXPECT_EQ(body.agreement(8, "Y and more"), 1U);
  EXPECT_TRUE(body == Body("bcabcabXY"));
  EXPECT_FALSE(body == Body("bcabcabX"));
  EXPECT_EQ(Body().piece(0), "");
}

TEST(Headers, AreFoundInAnyCase) {
  Headers headers;
  headers.add("Accept", "a");
  headers.add("accept", "b");
  EXPECT_EQ(headers.find("ACCEPT"), "a");
  EXPECT_EQ(headers.joined("Accept"), "a, b");
  EXPECT_EQ(headers.find("Host"), std::nullopt);
  EXPECT_EQ(headers.lines(), "Accept: a\r\naccept: b\r\n");
}

TEST(Url, AsPeopleTypeIt) {
  EXPECT_EQ(parse_url(" HTTPS://example.test:443 ").text(), "https://example.test/");
  EXPECT_EQ(parse_url("localhost:8080?next=http://a/b c#top").text(),
            "http://localhost:8080/?next=http://a/b%20c");
  EXPECT_EQ(parse_url("http://[::1]:81/ü%41").text(), "http://[::1]:81/%C3%BC%41");
  EXPECT_EQ(parse_url("http://[::1]/").host, "::1");
  EXPECT_EQ(parse_url("http://me:p@ss%21@h/").credentials, "me:p@ss!");
  for (const char* bad :
       {"", "http://", "ftp://h/", "http://h:0/", "http://h:65536/", "http://h:x/", "http://a b/"}) {
    EXPECT_THROW(parse_url(bad), UsageError) << bad;
  }
}

}  // namespace
}  // namespace hello::http
