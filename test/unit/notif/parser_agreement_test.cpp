#include "../../fuzz/parser_agreement.hpp"

#include "base/random.hpp"
#include "base/text.hpp"
#include "decoding.hpp"
#include "notif/generator.hpp"

namespace hello::notif::testing {
namespace {

using namespace std::literals;

const std::string kRichXml =
    "<?xml version='1.0' encoding=\"UTF-8\" standalone='no' ?>\r\n" +
    xml_with(
        "<hostname>r1</hostname><e xmlns='urn:m' xmlns:p = \"urn:p\">\r\n\t<p:a b='>\"' c=\"\" >é &lt;&amp;"
        "]] 😀\r</p:a ><_b.1/>x]<c /></e>") +
    "\n";

const std::string kRichJson = json_with(
    R"("hostname":"r1", "sequence-number": 7 ,"ietf-yang-push:push-update":{"id":30,"a":[-0.5e+10,1E2,0,)"
    "true,\tfalse,null\r\n,[],{ },\"é\"],\"\":{\"b\":[[12]]}}");

/// `text` with up to three short stretches replaced by one of `pieces` or by any byte.
std::string damaged(std::string text, std::span<const std::string_view> pieces, Random& random) {
  for (auto changes = 1 + random.below(3); changes > 0; --changes) {
    const std::size_t at = random.below(text.size());
    const std::size_t length = random.below(3);
    text.replace(at, length, random.below(5) == 0 ? random.bytes(1) : pieces[random.below(pieces.size())]);
  }
  return text;
}

TEST(XmlScanner, ReadsOrdinaryXmlItself) {
  for (const std::string& text : {kRichXml, std::string(Generator(Encoding::kXml, 7000).next({}, 1)), "<a/>"s,
                                  repeated("<a>", kMaxNesting) + repeated("</a>", kMaxNesting)}) {
    EXPECT_TRUE(is_ordinary_xml(text)) << text;
    EXPECT_TRUE(scanner_agrees_with_expat(text)) << text;
    EXPECT_TRUE(xml_reader_agrees_with_expat(text)) << text;
  }
}

TEST(XmlScanner, LeavesTheRestToExpat) {
  std::string attributes;
  for (char name = 'a'; name <= 'q'; ++name) attributes += " "s + name + "=''";
  for (const std::string& text :
       {"<a/><!---->"s, "<?p?><a/>"s, "<a><![CDATA[]]></a>"s, "<!DOCTYPE a><a/>"s, "<é/>"s, "<a>&#65;</a>"s,
        "<a b='&lt;'/>"s, "<a b='\t'/>"s, "<?xml version='1.1'?><a/>"s, "<a" + attributes + "/>",
        repeated("<a>", 100'000)}) {
    EXPECT_FALSE(is_ordinary_xml(text)) << printable(text, 80);
  }
}

TEST(XmlScanner, AcceptsNothingMalformed) {
  for (const std::string_view text : {"",
                                      "<a>",
                                      "<a></b>",
                                      "<a></ab>",
                                      "<ab></a>",
                                      "<a></ a>",
                                      "< a/>",
                                      "<1/>",
                                      "<a/ >",
                                      "<a/><a/>",
                                      "<a/>x",
                                      "x<a/>",
                                      "<a b/>",
                                      "<a b=1/>",
                                      "<a b='1\"/>",
                                      "<a b='<'/>",
                                      "<a b=''c=''/>",
                                      "<a b='' b=''/>",
                                      "<a>]]></a>",
                                      "<a>]]]></a>",
                                      "<a>&lt</a>",
                                      "<a>\x0b</a>",
                                      "<a>\xc3</a>",
                                      "<a>\xc0\x80</a>",
                                      "<a>\xed\xa0\x80</a>",
                                      "<a>\xef\xbf\xbe</a>",
                                      "<a>\xef\xbf\xbf</a>",
                                      "<a>\xf4\x90\x80\x80</a>",
                                      "<?xml?><a/>",
                                      "<?xmlversion='1.0'?><a/>",
                                      " <?xml version='1.0'?><a/>",
                                      "<?xml encoding='UTF-8' version='1.0'?><a/>",
                                      "<?xml version='1.0' standalone='no' encoding='UTF-8'?><a/>",
                                      "<?xml version='1.0' a=''?><a/>"}) {
    EXPECT_FALSE(is_ordinary_xml(text)) << text;
  }
  for (std::size_t size = 0; size < kRichXml.size() - 1; ++size) {
    // A vector ends where its bytes do, so AddressSanitizer sees a read beyond them.
    const std::vector<char> cut(kRichXml.data(), kRichXml.data() + size);
    EXPECT_FALSE(is_ordinary_xml({cut.data(), size})) << size;
  }
}

TEST(XmlScanner, AgreesWithExpatOnEveryByteInEveryPlace) {
  const std::string text = "<?xml version='1.0'?><ab c='d' e=\"f\">g]]h&lt;é\r\n<i/></ab> ";
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (int byte = 0; byte < 256; ++byte) {
      for (const std::size_t replaced : {0, 1}) {
        const std::string changed = std::string(text).replace(at, replaced, 1, static_cast<char>(byte));
        ASSERT_TRUE(scanner_agrees_with_expat(changed)) << changed;
      }
    }
  }
}

TEST(XmlScanner, AgreesWithExpatOnDamagedNotifications) {
  constexpr std::string_view kPieces[] = {"",     " ",        "\r",     "\n",    "<",         ">",
                                          "/",    "'",        "\"",     "=",     ":",         "]",
                                          "]]>",  "&",        "&gt;",   "x",     "é",         "\xef\xbf\xbf",
                                          "<d/>", "<d>1</d>", "<q:d/>", " c=''", " xmlns=''", "<!---->"};
  Random random(1);
  int scanned = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = damaged(kRichXml, kPieces, random);
    ASSERT_TRUE(scanner_agrees_with_expat(text)) << text;
    ASSERT_TRUE(xml_reader_agrees_with_expat(text)) << text;
    scanned += is_ordinary_xml(text) ? 1 : 0;
  }
  EXPECT_GT(scanned, 1000);
}

TEST(XmlScanner, WhatItGaveUpOnIsNotChargedTwice) {
  const std::string body = xml_with("<e>" + repeated("<a/>", 50'000) + "</e>");
  const auto reserved_for = [](const std::string& text) {
    std::size_t reserved = 0;
    Decoder({.wanted = {.payload = true}, .reserve_memory = [&](std::size_t total) { reserved = total; }})
        .decode(text, kXml);
    return reserved;
  };
  EXPECT_LT(reserved_for(body + "<!---->"), reserved_for("<!---->" + body) + kKiB);
  EXPECT_GT(reserved_for(body), MemoryAccount::kUnreserved);
}

TEST(XmlScanner, MemoryThatWasRefusedToItIsRefusedToExpat) {
  MemoryAccount account([](std::size_t /*total*/) { throw Refusal("no memory"); });
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THROW(account.charge(3 * kMiB), Refusal);
    account.release(account.charged());
  }
}

TEST(JsonTokens, AgreeWithNlohmannOnNumbersAndLiterals) {
  for (const std::string& value : {"-0"s,
                                   "00"s,
                                   "01"s,
                                   "-"s,
                                   "+1"s,
                                   "1."s,
                                   ".1"s,
                                   "1e"s,
                                   "1e+"s,
                                   "1e99"s,
                                   "1e309"s,
                                   "1 1"s,
                                   "1\"a\""s,
                                   "\"a\"1"s,
                                   "1\0"s,
                                   "1\f"s,
                                   "truex"s,
                                   "nul"s,
                                   "18446744073709551615"s,
                                   "18446744073709551616"s,
                                   repeated("9", 196) + "e99",
                                   repeated("9", 250) + "e99",
                                   repeated("9", 310)}) {
    for (const std::string name : {"id", "other"}) {
      const std::string text =
          json_with(fmt::format(R"("ietf-yang-push:push-update":{{"{}":{}}})", name, value));
      EXPECT_TRUE(json_reader_agrees_with_nlohmann(text, {})) << text;
    }
    EXPECT_TRUE(json_reader_agrees_with_nlohmann(value, {.envelope = false})) << value;
  }
}

TEST(JsonTokens, AgreeWithNlohmannOnDamagedNotifications) {
  constexpr std::string_view kPieces[] = {"",   " ", "\n", "{", "}", "[", "]", ":",    ",",       "\"",
                                          "\\", "0", "9",  "-", ".", "e", "é", "\0"sv, "\"a\":1,"};
  Random random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::string text = damaged(kRichJson, kPieces, random);
    ASSERT_TRUE(json_reader_agrees_with_nlohmann(text, {.envelope = round % 2 == 0})) << text;
    static Decoder decoder;
    accepted += refusal_by(decoder, text, kJson) == "accepted" ? 1 : 0;
  }
  EXPECT_GT(accepted, 100);
  for (std::size_t size = 1; size <= kRichJson.size(); ++size) {
    EXPECT_TRUE(json_reader_agrees_with_nlohmann(kRichJson.substr(0, size), {})) << size;
  }
}

}  // namespace
}  // namespace hello::notif::testing
