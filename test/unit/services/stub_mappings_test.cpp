// Reading mapping files. stubs_test.cpp is about which requests the stubs then match.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "../temporary_folder.hpp"
#include "stubs_from_text.hpp"

namespace hello::server::stubs {
namespace {

using namespace std::literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(StubMappings, DelaysFollowTheirDistributions) {
  const auto sorted_draws = [](std::string_view members) {
    const Reply reply =
        stubs_from_text(fmt::format(R"({{"request": {{}}, "response": {{{}}}}})", members)).at(0).reply;
    Random random(1);
    std::vector<double> milliseconds(4000);
    for (double& each : milliseconds) each = 1000 * to_seconds(reply.draw_delay(random));
    std::ranges::sort(milliseconds);
    return milliseconds;
  };
  const auto uniform = sorted_draws(
      R"("fixedDelayMilliseconds": 100, "delayDistribution": {"type": "uniform", "lower": 10, "upper": 30})");
  EXPECT_NEAR(uniform.front(), 110, 0.1);
  EXPECT_NEAR(uniform.back(), 130, 0.1);
  const auto lognormal =
      sorted_draws(R"("delayDistribution": {"type": "lognormal", "median": 80, "sigma": 0.5})");
  EXPECT_NEAR(lognormal[2000], 80, 3);
  EXPECT_NEAR(lognormal[3365], 132, 6);  // One sigma up.
  EXPECT_LE(
      sorted_draws(R"("delayDistribution": {"type": "lognormal", "median": 80, "sigma": 1, "maxValue": 90})")
          .back(),
      90);
}

TEST(StubMappings, WhatIsNotSupportedIsNamedWithItsLine) {
  const std::string_view cases[][3] = {
      {"", R"("transformers": ["response-template"])",
       R"(m.json: line 3: /response/transformers: unknown member)"},
      {R"("urlpath": "/")", "",
       R"(m.json: line 2: /request/urlpath: unknown member; did you mean "urlPath"?)"},
      {R"("url": "/", "urlPath": "/")", "", "not both"},
      {R"("url": "/", "url": "/b")", "", "given twice"},
      {R"("urlPath": "/a?b")", "", "no request can match"},
      {R"("url": "/a?q=b c")", "", "write a space as %20"},
      {R"("urlPathTemplate": "/{a}/b c")", "", "write a space as %20"},
      {R"("urlPattern": "/(?!a).*")", "", "RE2"},
      {R"("headers": {"A": "b"})", "", R"(/A: write a matcher)"},
      {R"("headers": {"A": {"equalTo": null}})", "", "other than null"},
      {R"("headers": {"A": {"contains": "b", "caseInsensitive": true}})", "",
       R"(/caseInsensitive: unknown member)"},
      {R"("bodyPatterns": [{"matchesXPath": "/a"}])", "", R"(/matchesXPath: unknown member)"},
      {R"("bodyPatterns": [{"matchesJsonPath": "$[?(@.a in [1])]"}])", "", "at 'in [1])]'"},
      {R"("bodyPatterns": [{"equalToJson": {"a": "${json-unit.matches:x}"}}])", "", "placeholder"},
      {R"("bodyPatterns": [{"equalToXml": "<a>"}])", "", "line 1 of the XML"},
      {"", R"("status": 99)", "200 to 999"},
      {"", R"("body": {})", "jsonBody"},
      {"", R"("headers": {"A": "b\r\nC: d"})", "line break"},
      {"", R"("body": "abc", "headers": {"Content-Length": 2})", "has 3 bytes"},
      {"", R"("fault": "SLOW")", "EMPTY_RESPONSE"},
      {"", R"("status": 200,)", "line 3"},
  };
  for (const auto& [request, response, cause] : cases) {
    const std::string text =
        fmt::format("{{\n\"request\": {{{}}},\n\"response\": {{{}}}}}", request, response);
    EXPECT_THAT([&] { stubs_from_text(text); }, ThrowsMessage<UsageError>(HasSubstr(std::string(cause))))
        << text;
  }
}

TEST(StubMappings, BodyFilesStayInsideTheirFolder) {
  const TemporaryFolder root;
  for (const char* folder : {"mappings/deep", "mappings/.drafts", "__files/sub", "__files2"})
    std::filesystem::create_directories(root / folder);
  root.write("mappings/.drafts/bad.json", "{");
  root.write("__files/sub/a.json", "a\r\n");
  const std::string outside = root.write("__files2/secret", "secret");
  std::filesystem::create_symlink(outside, root / "__files/link");
  const auto name_body = [&](const std::string& name) {
    root.write(
        "mappings/deep/m.json",
        fmt::format(
            "\xef\xbb\xbf// A note\r\n{{\"request\": {{}}, \"response\": {{\"bodyFileName\": \"{}\"}}}}",
            name));
  };
  name_body("sub/a.json");
  for (const char* path : {"", "mappings/", "mappings/deep/m.json"})
    EXPECT_EQ(*load_mappings(root / path).at(0).reply.body, "a\r\n");
  for (const std::string& name : {"../__files2/secret"s, "link"s, "none/../link"s, outside}) {
    name_body(name);
    EXPECT_THAT(
        [&] { load_mappings(root.path()); },
        ThrowsMessage<UsageError>(testing::AnyOf(HasSubstr("lies outside"), HasSubstr("there is no file"))))
        << name;
  }
  name_body(R"(sub/a.json\u0000.txt)");
  EXPECT_THAT([&] { load_mappings(root.path()); }, ThrowsMessage<UsageError>(HasSubstr("zero byte")));
}

}  // namespace
}  // namespace hello::server::stubs
