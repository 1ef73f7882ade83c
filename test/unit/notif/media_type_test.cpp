#include "notif/media_type.hpp"

#include "base/errors.hpp"
#include "decoding.hpp"
#include "notif/capabilities.hpp"

namespace hello::notif::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST(Accept, PicksTheBestAcceptableType) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"", "application/json"},
      {" , ", "application/json"},
      {"*/*", "application/json"},
      {"application/*", "application/json"},
      {"APPLICATION/Yang-Data+XML", "application/yang-data+xml"},
      {"application/xml, application/json", "application/xml"},
      {"application/json;q=0.4 ,\tapplication/cbor ; Q = 0.5", "application/cbor"},
      {"*/*, application/cbor", "application/cbor"},
      {"*/*, application/cbor;q=0.9", "application/json"},
      {"application/json;q=0, */*", "application/xml"},
      {"text/html,application/xml;q=0.9,*/*;q=0.8", "application/xml"},
      {"text/html, *; q=.2", "application/json"},
      {"application/xml;0.5", "application/xml"},
      {"application/yang-data+cbor; id=sid", "application/yang-data+cbor"},
      {R"(text/plain;x="a,application/xml,\"", application/cbor;q=0.1)", "application/cbor"},
      {"text/html", "none"},
      {"application/jsonp", "none"},
      {"*/*;q=0", "none"},
      {"*/*, application/*;q=0.000", "none"},
      {"\"\\", "none"},
  };
  for (const auto& [accept, expected] : cases) {
    const auto type = negotiate(accept);
    EXPECT_EQ(type ? type->name() : "none", expected) << accept;
  }
}

TEST(ContentType, ReadsParametersInAnyCase) {
  const auto xml = parse_content_type(R"( Application/XML ; x="a;b" ; CharSet="ISO-8859-1")").value();
  EXPECT_EQ(xml.type, MediaType{Encoding::kXml});
  EXPECT_EQ(xml.charset, "ISO-8859-1");
  EXPECT_EQ(parse_content_type("application/yang-data+cbor;ID=SID").value().keys, CborKeys::kSids);
  EXPECT_EQ(parse_content_type("application/yang-data+cbor; id=name").value().keys, CborKeys::kNames);
  for (const char* other : {"", "text/plain", "application/json5", "*/*"}) {
    EXPECT_FALSE(parse_content_type(other)) << other;
  }
}

TEST(Encodings, AreReadFromAList) {
  EXPECT_EQ(parse_encodings("CBOR, json"), (EncodingSet{Encoding::kJson, Encoding::kCbor}));
  EXPECT_THROW(parse_encodings(""), UsageError);
  EXPECT_THROW(parse_encodings("json,yaml"), UsageError);
}

TEST(Capabilities, EveryFormReadsBack) {
  const EncodingSet accepted = {Encoding::kJson, Encoding::kCbor};
  for (const Encoding encoding : kEncodings) {
    for (const Dialect dialect : {Dialect::kPlain, Dialect::kYangData}) {
      const std::string document = capabilities_document({encoding, dialect}, accepted);
      EXPECT_EQ(read_capabilities(document), accepted);
      EXPECT_THAT(document, HasSubstr("urn:ietf:capability:https-notif-receiver:encoding:cbor"));
      EXPECT_THAT(document, HasSubstr("urn:ietf:params:yang-notif:https-capability:encoding:cbor"));
      EXPECT_THAT(document, Not(HasSubstr("encoding:xml")));
      EXPECT_EQ(document.find("ietf-https-notif-transport") != std::string::npos,
                dialect == Dialect::kYangData);
    }
  }
  EXPECT_THAT(capabilities_document({Encoding::kCbor}, accepted),
              StartsWith("\xa1\x75receiver-capabilities\xa1\x73receiver-capability\x86\x78"));
}

TEST(Capabilities, UnknownUrnsAreIgnoredAndOtherDocumentsRefused) {
  EXPECT_EQ(read_capabilities("<receiver-capabilities>\n<receiver-capability>\n"
                              "urn:ietf:capability:https-notif-receiver:encoding:xml\n"
                              "</receiver-capability></receiver-capabilities>"),
            EncodingSet{Encoding::kXml});
  EXPECT_TRUE(
      read_capabilities(R"({"receiver-capabilities":{"receiver-capability":[1,"urn:x:encoding:json"]}})")
          .empty());
  for (const char* other : {"", "Hello", "<html/>", "[]", R"({"receiver-capabilities":3})"}) {
    EXPECT_THROW(read_capabilities(other), Refusal) << other;
  }
}

}  // namespace
}  // namespace hello::notif::testing
