#include "http/url.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"

namespace hello::http {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Url, KeepsOddCharactersAsTyped) {
  EXPECT_EQ(parse_url("h/a[0]@b/100%/../%2f//?q=a+b&r=[%zz]|\"").target,
            "/a[0]@b/100%/../%2f//?q=a+b&r=[%zz]%7C%22");
  EXPECT_EQ(parse_url("h?").target, "/?");
  EXPECT_EQ(parse_url("h//a").target, "//a");
  EXPECT_EQ(parse_url("h:/").port, 80);
  EXPECT_EQ(parse_url("me:a b+[ü]@:100%@h:81/@").credentials, "me:a b+[ü]@:100%");
  EXPECT_EQ(parse_url("me:@[::1]:81").text(), "http://[::1]:81/");
}

TEST(Url, ErrorsNameTheCauseAndNoPassword) {
  const auto refused = [](const char* text, const char* cause) {
    EXPECT_THAT([&] { parse_url(text); },
                ThrowsMessage<UsageError>(AllOf(HasSubstr(cause), Not(HasSubstr("hunter2")))))
        << text;
  };
  refused("ftp://me:hunter2@h/", "not ftp://");
  refused("http://me:hunter2@a b/", "'a b' is not a host");
  refused("http://me:hunter2@/", "'' is not a host");
  refused("http://me:hunter2@h:99999/", "the port in 'h:99999'");
}

TEST(Url, ResolvesReferences) {
  const Url base = parse_url("https://me:secret@h:8443/a/b%41?q=1");
  const std::pair<const char*, const char*> cases[] = {
      {"", "https://h:8443/a/b%41?q=1"},
      {"#top", "https://h:8443/a/b%41?q=1"},
      {"?page=2", "https://h:8443/a/b%41?page=2"},
      {"c d", "https://h:8443/a/c%20d"},
      {"../c/./%2f?x=[1]", "https://h:8443/c/%2f?x=[1]"},
      {"/c?next=http://other/", "https://h:8443/c?next=http://other/"},
      {"/é?s=a|b^{\"c\"}%7e", "https://h:8443/%C3%A9?s=a|b^{\"c\"}%7e"},
      {"../../../c", "https://h:8443/c"},
      {"../..", "https://h:8443/"},
      {"/..?x=/../", "https://h:8443/?x=/../"},
      {"/c/../../..d", "https://h:8443/..d"},
      {"//other/../c", "https://other/c"},
      {"//other/c", "https://other/c"},
      {"HTTP://other:81", "http://other:81/"},
  };
  for (const auto& [reference, expected] : cases)
    EXPECT_EQ(resolve_url(base, reference).text(), expected) << reference;
  EXPECT_EQ(resolve_url(base, "/c").credentials, "");
  for (const char* bad : {"mailto:a@b", "//", "http://a b/"})
    EXPECT_THROW(resolve_url(base, bad), UsageError) << bad;
}

TEST(Url, HasAPathAndAQuery) {
  Url url = parse_url("http://h/a//?next=/b?c");
  EXPECT_EQ(url.path(), "/a//");
  EXPECT_EQ(url.path_prefix(), "/a");
  EXPECT_EQ(url.query(), "next=/b?c");
  url.set_path("/longer");
  add_query(url.target, "d=1");
  EXPECT_EQ(url.target, "/longer?next=/b?c&d=1");

  url = parse_url("http://h");
  EXPECT_EQ(url.path_prefix(), "");
  EXPECT_EQ(url.query(), "");
  add_query(url.target, "");
  add_query(url.target, "d=1");
  EXPECT_EQ(url.target, "/?d=1");

  EXPECT_EQ(origin_in("http://h:1?a=/"), "http://h:1");
  EXPECT_EQ(origin_in("/go?to=http://h/"), "");
}

}  // namespace
}  // namespace hello::http
