#include "decoding.hpp"

namespace hello::notif::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

const std::string kClean = xml_with(R"(<e xmlns="urn:x:m"><a>é &lt;1</a></e>)");

std::string latin1(std::string text) {
  return text.replace(text.find("é"), 2, "\xe9");
}

std::string utf16(const std::string& text, bool big_endian) {
  std::string wide;
  for (const char c : latin1(text)) wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

TEST(Xml, EverySpellingGivesTheSamePayload) {
  const std::string declared_latin1 = "<?xml version='1.0' encoding='ISO-8859-1'?>";
  const std::vector<std::pair<std::string, std::string_view>> spellings = {
      {kClean, ""},
      {"\xef\xbb\xbf" + kClean, "iso-8859-1"},
      {"\r\n<?xml version=\"1.0\" encoding=\"utf-16\"?>\r\n<!-- c --><?pi?>" + kClean + "\r\n", ""},
      {"\xff\xfe" + utf16("<?xml version='1.0' encoding='UTF-8'?>" + kClean, false), "utf-8"},
      {"\xfe\xff" + utf16(kClean, true), ""},
      {utf16(kClean, false), "utf-16"},
      {declared_latin1 + latin1(kClean), ""},
      {utf16(kClean, true), "UTF-16BE"},
      {declared_latin1 + kClean, "utf-8"},
      {latin1(kClean), "Windows-1252"},
      {xml_with("<e xmlns='urn:x:m'>\r\n <a>\r\n  &#233;<!-- c --> <![CDATA[<]]>1\t</a>\r\n</e>"), ""},
      {"<n:notification xmlns:n='urn:ietf:params:xml:ns:netconf:notification:1.0' xmlns:p='urn:x:m'>"
       "<n:eventTime>\n " +
           kTime + "\n</n:eventTime><p:e><a xmlns='urn:x:m'>é &lt;1</a></p:e></n:notification>",
       ""},
      {"<ietf-https-notif:notification><eventTime>" + kTime +
           "</eventTime><e xmlns='urn:x:m'><a>é &lt;1</a></e></ietf-https-notif:notification>",
       ""},
  };
  for (const auto& [body, charset] : spellings) {
    const Notification notification = decoded(body, {{Encoding::kXml}, charset});
    EXPECT_EQ(notification.payload, json_with(R"("m:e":{"a":"é <1"})")) << body;
    EXPECT_EQ(notification.event_time, kTime);
    EXPECT_EQ(notification.event, "e");
  }
  EXPECT_EQ(decoded("\xff\xfe" + utf16(json_with(R"("é":{})"), false), kJson).event, "é");
}

TEST(Xml, TheMediaTypesCharsetOverridesTheDeclaration) {
  const std::string body = "<?xml version='1.0' encoding='ISO-8859-1'?>" + latin1(kClean);
  EXPECT_THAT(refusal(body, {{Encoding::kXml}, "utf-8"}), HasSubstr("not UTF-8: name its charset"));
}

TEST(Xml, TakesTheOtherEnvelopes) {
  EXPECT_EQ(
      decoded("<envelope xmlns='urn:ietf:params:xml:ns:yang:ietf-yp-notification'><hostname>r</hostname>"
              "<contents><e xmlns='urn:m'/></contents><event-time>" +
                  kTime + "</event-time></envelope>",
              kXml)
          .event,
      "e");
  EXPECT_EQ(decoded(xml_with("<sysName xmlns='urn:ietf:params:xml:ns:yang:ietf-notification-sequencing'>r"
                             "</sysName><event/>"),
                    kXml)
                .event,
            "event");
}

TEST(Xml, ConvertsRepeatsAttributesAndNamespaces) {
  EXPECT_EQ(decoded(xml_with("<e xmlns:o='http://example.com/other/'><a>1</a><b/><a><c>\"\\\n2</c></a>"
                             "<o:a unit='s' xml:lang='en'>3</o:a><d>x<i/>y</d></e>"),
                    kXml)
                .payload,
            json_with(R"("e":{"a":["1",{"c":"\"\\\n2"}],"b":"",)"
                      R"("other:a":{"@unit":"s","@xml:lang":"en","#text":"3"},"d":{"i":"","#text":"xy"}})"));
}

TEST(Xml, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {"<!DOCTYPE notification [<!ENTITY a 'b'>]>" + kClean, "DOCTYPE"},
      {"<notification/>", "not a known envelope"},
      {"<notification xmlns='urn:other'/>", "\"other:notification\" is not a known envelope"},
      {xml_with(""), "has no event"},
      {xml_with("<a/><a/>"), "one event"},
      {xml_with("<e>text</e>"), "not a value"},
      {xml_with("<e/>text"), "the envelope must hold named members"},
      {xml_with("<e><a xmlns:p='urn:p'/><p:b/></e>"), "the prefix \"p\" is not declared"},
      {xml_with("<e p:a='1'/>"), "the prefix \"p\" is not declared"},
      {xml_with("<e xmlns:p='urn:p'><p:a:b/></e>"), "one prefix"},
      {xml_with("<e a='1' a='2'/>"), "duplicate attribute"},
      {xml_with("<e><a>&nbsp;</a></e>"), "undefined entity"},
      {kClean + kClean, "junk after document element"},
      {kClean.substr(0, 150), "malformed XML"},
      {latin1(kClean), "not UTF-8"},
      {"<?xml version='1.0' encoding='EBCDIC'?>" + kClean, "\"EBCDIC\" is not supported"},
      {"\xfe\xff" + utf16(kClean, true) + "x", "not UTF-16BE, at byte"},
  };
  for (const auto& [body, cause] : cases) EXPECT_THAT(refusal(body, kXml), HasSubstr(cause)) << body;
  EXPECT_THAT(refusal(xml_with("<a/>\n  <b/>"), kXml), EndsWith("at line 2, column 3"));
}

TEST(Xml, NestingIsLimited) {
  const auto nested = [](std::size_t levels) {
    return xml_with(repeated("<a>", levels - 1) + repeated("</a>", levels - 1));
  };
  EXPECT_EQ(refusal(nested(128), kXml), "accepted");
  EXPECT_THAT(refusal(nested(129), kXml), HasSubstr("limit of 128"));
}

TEST(Xml, TheNumberOfNodesIsLimited) {
  Decoder decoder;
  EXPECT_THAT(refusal_by(decoder, xml_with("<e>" + repeated("<a b=''/>", kMaxNodes / 2) + "</e>"), kXml),
              HasSubstr("elements and attributes than the limit of 1000000"));
}

TEST(Xml, VeryManyNamesGiveARecordInProportion) {
  std::string declarations;
  std::string children;
  for (int i = 0; i < 50'000; ++i) {
    const std::string n = std::to_string(i);
    declarations.append(" xmlns:p").append(n).append("='urn:m' a").append(n).append("=''");
    children.append("<p").append(n).append(":c/><long:c").append(n).append("/>");
  }
  const std::string body =
      xml_with("<e xmlns:long='" + repeated("é", 50'000) + "'" + declarations + ">" + children + "</e>");
  const std::string payload = decoded(body, kXml).payload;
  EXPECT_THAT(payload, HasSubstr("é:c49999\":"));
  EXPECT_LT(payload.size(), 3 * body.size());
}

}  // namespace
}  // namespace hello::notif::testing
