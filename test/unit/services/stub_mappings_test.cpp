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

std::string mapping_of(std::string_view request, std::string_view response) {
  return fmt::format("{{\n\"request\": {{{}}},\n\"response\": {{{}}}}}", request, response);
}

TEST(StubMappings, WhatCannotBeServedAnswers501WithItsLine) {
  const std::string_view cases[][3] = {
      {"", R"("body": "{{now}}", "transformers": ["response-template"])",
       R"(m.json: line 3: /response/transformers: templates are not supported)"},
      {"", R"("headers": {"A": "{{now}}"}, "transformers": ["response-template"])", "templates"},
      {"", R"("transformers": ["our-own"])", "/response/transformers"},
      {"", R"("proxyBaseUrl": "http://a.test")", "/response/proxyBaseUrl: this member is not supported"},
      {"", R"("bodyFileName": "gone.json")", "/response/bodyFileName: no files"},
      {R"("multipartPatterns": [{}])", "", "line 2: /request/multipartPatterns"},
      {R"("host": {"equalTo": "a"}, "port": 1, "scheme": "http", "customMatcher": {"name": "a"})", "",
       "/host"},
      {R"("urlPattern": "/[a-z&&[^b]]")", "", "&& inside a class"},
      {R"("headers": {"A": {"doesNotMatch": "[a[bc]]"}})", "", "a class inside a class"},
      {R"("bodyPatterns": [{"matchesJsonPath": "$[?(@.a =~ /[[:alpha:]]/)]"}])", "",
       "a class inside a class"},
      {R"("bodyPatterns": [{"equalToJson": ["${json-unit.regex}(?U)a"]}])", "", "the flag U"},
      {R"("urlPattern": "/\\0101")", "", "octal"},
      {R"("headers": {"Authorization": {"matches": "(s3cret"}})", "",
       "/Authorization: this matcher is malformed"},
      {R"("url": "/", "url": "/b")", "", "given twice"},
      {R"("urlPath": "/a?b")", "", "no request can match"},
      {R"("url": "/a?q=b c")", "", "write a space as %20"},
      {R"("urlPathTemplate": "/{a}/b c")", "", "write a space as %20"},
      {R"("urlPattern": "/(?!a).*")", "", "RE2"},
      {R"("headers": {"A": "b"})", "", R"(/A: write a matcher)"},
      {R"("headers": {"A": {"equalTo": null}})", "", "other than null"},
      {R"("headers": {"A": {"contains": "b", "caseInsensitive": true}})", "",
       R"(/caseInsensitive: unknown member)"},
      {R"("bodyPatterns": [{"matchesXPath": "/a"}])", "", R"(/matchesXPath: this matcher is not supported)"},
      {R"("bodyPatterns": [{"matchesJsonPath": "$[?(@.a in [1])]"}])", "", "at 'in [1])]'"},
      {R"("bodyPatterns": [{"equalToJson": {"a": "${json-unit.matches:x}"}}])", "", "placeholder"},
      {R"("bodyPatterns": [{"equalToXml": "<a>"}])", "", "line 1 of the XML"},
      {"", R"("status": 99)", "200 to 999"},
      {"", R"("body": {})", "jsonBody"},
      {"", R"("headers": {"A": "b\r\nC: d"})", "line break"},
      {"", R"("fault": "SLOW")", "EMPTY_RESPONSE"},
  };
  for (const auto& [request, response, cause] : cases) {
    const Stub stub = stubs_from_text(mapping_of(request, response)).at(0);
    EXPECT_EQ(stub.reply.status, 501) << request << response;
    EXPECT_THAT(*stub.reply.body, HasSubstr(std::string(cause)));
  }
}

TEST(StubMappings, HarmlessOdditiesAreTaken) {
  const std::string_view cases[][2] = {
      {R"-("headers": {"A": {"absent": "(absent)"}, "B": {"contains": "b", "caseInsensitive": false}})-", ""},
      {R"("url": "/", "urlPath": "/", "multipartPatterns": [], "host": null)", ""},
      {R"("urlPattern": "/[]\\[&]&&\\Q[[\\E[^]a][b]")", ""},
      {"", R"("body": "plain", "transformers": ["response-template"], "transformerParameters": {"a": 1})"},
      {"", R"("statusMessage": "Fine", "fromConfiguredStub": true, "transformers": [])"},
      {"", R"("body": "abc", "headers": {"Content-Length": 2, "Connection": "close"})"}};
  for (const auto& [request, response] : cases) {
    const Stub stub = stubs_from_text(mapping_of(request, response)).at(0);
    EXPECT_EQ(stub.obstacle, "");
    EXPECT_EQ(stub.reply.headers.size(), 0U);
  }
}

TEST(StubMappings, ASlipIsRefused) {
  const std::string_view cases[][3] = {
      {R"("urlpath": "/")", "",
       R"(m.json: line 2: /request/urlpath: unknown member; did you mean "urlPath"?)"},
      {"", R"("stauts": 404)", R"(did you mean "status"?)"},
      {"", R"("status": 200,)", "line 3"}};
  for (const auto& [request, response, cause] : cases) {
    const std::string text = mapping_of(request, response);
    EXPECT_THAT([&] { stubs_from_text(text); }, ThrowsMessage<UsageError>(HasSubstr(std::string(cause))));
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
    EXPECT_THAT(load_mappings(root.path()).at(0).obstacle,
                testing::AnyOf(HasSubstr("lies outside"), HasSubstr("there is no file")))
        << name;
  }
  name_body(R"(sub/a.json\u0000.txt)");
  EXPECT_THAT(load_mappings(root.path()).at(0).obstacle, HasSubstr("zero byte"));
}

}  // namespace
}  // namespace hello::server::stubs
