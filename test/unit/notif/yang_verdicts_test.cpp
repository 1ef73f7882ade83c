#if HELLO_WITH_YANG

#include <nlohmann/json.hpp>

#include "../temporary_folder.hpp"
#include "decoding.hpp"
#include "notif/schema.hpp"

namespace hello::notif::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

constexpr std::string_view kPlantModule = R"(module plant {
  yang-version 1.1; namespace "urn:acme:works"; prefix p;
  identity fuel; identity coal { base fuel; }
  list pump {
    config false; key id;
    leaf id { type uint8; }
    leaf rate { type uint8; }
    notification stalled;
  }
  container site { leaf-list zone { type uint8; } }
  notification report {
    leaf word { type string { pattern "[a-z]+"; } }
    leaf text { type string; }
    leaf total { type uint64; }
    leaf level { type decimal64 { fraction-digits 2; } }
    leaf state { type enumeration { enum off; enum on { value 7; } } }
    leaf flags { type bits { bit low; bit high { position 17; } } }
    leaf blob { type binary; }
    leaf seen { type empty; }
    leaf fuel { type identityref { base fuel; } }
    leaf source { type instance-identifier; }
    leaf either { type union { type uint8; type enumeration { enum none; } } }
    leaf-list sample { type uint8; }
    list row { leaf n { type uint8; mandatory true; } }
    choice cause { leaf heat { type uint8; } case cold { leaf frost { type uint8; } leaf ice { type uint8; mandatory true; } } }
  }
  notification guarded {
    leaf n { type uint8; must ". != 4"; }
    container box { when "/site/zone"; leaf inner { type uint8; mandatory true; } }
    list item { when "/site/zone"; min-elements 1; key k; leaf k { type uint8; } }
    leaf preset { when "/site/zone"; type uint8; default 1; must "../n = 9"; }
    leaf-list sample { type uint8; }
    list link { key k; leaf k { type uint32; } leaf to { type leafref { path "../../link/k"; } } }
  }
})";

constexpr std::string_view kPushModule = R"(module ietf-yang-push {
  yang-version 1.1; namespace "urn:ietf:params:xml:ns:yang:ietf-yang-push"; prefix y;
  notification push-update { leaf id { type uint32; } anydata datastore-contents; }
  notification push-change-update { container datastore-changes { container yang-patch { list edit {
    key edit-id; leaf edit-id { type string; } leaf target { type string; }
    anydata value { when "../target"; } } } } } })";

class Verdicts : public ::testing::Test {
 protected:
  Verdicts() {
    folder_.write("plant.yang", kPlantModule);
    Json items = {{{"namespace", "identity"}, {"identifier", "coal"}, {"sid", "99"}}};
    int sid = 100;
    for (const std::string path :
         {"report", "report/total", "report/level", "report/state", "report/flags", "report/blob",
          "report/seen", "report/fuel", "report/source", "report/either", "report/cause/heat/heat", "pump",
          "pump/rate", "guarded/sample"}) {
      items.push_back(
          {{"namespace", "data"}, {"identifier", "/plant:" + path}, {"sid", std::to_string(sid++)}});
    }
    folder_.write("plant.sid",
                  Json{{"ietf-sid-file:sid-file", {{"module-name", "plant"}, {"item", items}}}}.dump());
    load();
  }

  void load() { settings_.schema = load_schema(folder_.path()); }

  std::string verdict(const std::string& event) {
    Decoder decoder(settings_);
    return event[0] == '<' ? refusal_by(decoder, xml_with(event), kXml)
                           : refusal_by(decoder, json_with(event), kJson);
  }

  Json record(const std::string& body, const ContentType& type) {
    Decoder decoder(settings_);
    decoder.decode(body, type);
    return Json::parse(decoder.record({.peer = "192.0.2.1"}));
  }

  Json telemetry_payload(const std::string& body, const ContentType& type) {
    settings_.record_format = RecordFormat::kTelemetryMessage;
    return record(body, type).at("ietf-telemetry-message:message").at("payload");
  }

  static std::string report_by_sids(const std::string& members) {
    return from_hex("a1 190a29 a2 01") + cbor_text(kTime) + from_hex("d82f 1864 bf") + members + "\xff";
  }

  TemporaryFolder folder_;
  DecoderSettings settings_{.wanted = {.payload = true}};
};

TEST_F(Verdicts, OfEvents) {
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {R"("plant:pump":[{"id":1,"stalled":{}}])", "accepted"},
      {R"("plant:report":{"text":"\ud83d\ude80"})", "accepted"},
      {R"("plant:report":{"text":"a\u0000"})", "control character"},
      {R"("plant:report":{"total":5})", "uint64 must be in quotes, at /plant:report/total"},
      {R"("plant:report":{"heat":"5"})", "uint8 must be a whole number without quotes"},
      {R"("plant:report":{"fuel":"mine:coal"})", R"(the module of the identity "mine:coal" is not loaded)"},
      {R"("plant:report":{"text":"a","text":"b"})", "2 times"},
      {R"("plant:report":{"heat":1,"ice":1})", "has both"},
      {R"("plant:report":{"frost":1})", "\"ice\" is missing"},
      {R"("plant:report":{"row":[{"n":1},{}]})", "\"n\" is missing"},
      {R"("plant:report":{"other:x":1})", "\"other\""},
      {R"("plant:guarded":{"n":1})", "accepted"},
      {R"("plant:guarded":{"n":4})", "/plant:guarded/n"},
      {R"("plant:guarded":{"box":{}})", "\"inner\""},
      {R"("plant:guarded":{"link":[{"k":1,"to":2}]})", "/to"},
      {"<report xmlns='urn:acme:works'><word>abc</word><state> on </state></report>", "accepted"},
      {"<report xmlns='urn:acme:works'><word> abc </word></report>", "/word"},
      {"<report xmlns='urn:acme:plant'/>", "namespace"},
  };
  for (const auto& [event, expected] : cases) EXPECT_THAT(verdict(event), HasSubstr(expected)) << event;
}

TEST_F(Verdicts, OfUpdatesWithAndWithoutTheirModule) {
  const auto update = [](const std::string& data) {
    return R"("ietf-yang-push:push-update":{"id":1,"ietf-yp-observation:timestamp":"x","datastore-contents":{)" +
           data + "}}";
  };
  const auto change = [](const std::string& target, const std::string& value) {
    return R"("ietf-yang-push:push-change-update":{"datastore-changes":{"yang-patch":{"edit":[{"edit-id":"1","target":")" +
           target + R"(","value":{)" + value + "}}]}}}";
  };
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {update(R"("plant:pump":[{"id":1},{"id":2}])"), "accepted"},
      {update(R"("plant:pump":[{"id":1},{"id":1}])"), "duplicate key, at /plant:pump[id='1']"},
      {update(R"("plant:site":{"zone":[1,1]})"), "duplicate value"},
      {change("/plant:pump=1/rate", R"("plant:rate":1)"), "accepted"},
      {change("/plant:pump[id=a/b]", R"("pump":[{"rate":1}])"), "accepted"},
      {change("/plant:pump[id='1']", R"("rate":1)"), "accepted"},
      {change("/plant:pump=1/rate", R"("plant:rate":300)"), "300"},
      {change("/", R"("plant:pump":[{"id":1,"rate":300}])"), "300"},
      {change("/plant:pump=1", R"("plant:pump":[{"rate":300}])"), "at /plant:pump=1/rate"},
      {change("/mine:shaft", R"("shaft":{})"), R"(module "mine" is not loaded)"},
      {change("/plant:pump=1/speed", R"("speed":1)"), "\"speed\""},
      {"<push-change-update "
       "xmlns='urn:ietf:params:xml:ns:yang:ietf-yang-push'><datastore-changes><yang-patch><edit>"
       "<edit-id>1</edit-id><target xmlns:w='urn:acme:works'>/w:pump[w:id='1']/w:rate</target>"
       "<value><rate "
       "xmlns='urn:acme:works'>300</rate></value></edit></yang-patch></datastore-changes></"
       "push-change-update>",
       "300"},
  };
  for (const auto& [event, expected] : cases) EXPECT_THAT(verdict(event), HasSubstr(expected)) << event;
  folder_.write("ietf-yang-push.yang", kPushModule);
  load();
  for (const auto& [event, expected] : cases) EXPECT_THAT(verdict(event), HasSubstr(expected)) << event;
}

TEST_F(Verdicts, OnlyASubscriptionMayNameAnIdentityOfAModuleThatIsNotLoaded) {
  const std::string uri = "urn:ietf:params:xml:ns:yang:ietf-subscribed-notifications";
  folder_.write("sn.yang", "module ietf-subscribed-notifications { namespace '" + uri + R"('; prefix s;
    identity transport; notification subscription-started {
      leaf id { type uint32; must ". != 0"; } leaf transport { type identityref { base transport; } } } })");
  load();
  const std::string started = R"("ietf-subscribed-notifications:subscription-started":)";
  EXPECT_EQ(verdict(started + R"({"id":1,"transport":"pigeons:post"})"), "accepted");
  EXPECT_EQ(verdict("<subscription-started xmlns='" + uri +
                    "'><transport xmlns:p='urn:pigeons'>p:post</transport></subscription-started>"),
            "accepted");
  EXPECT_THAT(verdict(started + R"({"id":"x","transport":"pigeons:post"})"), HasSubstr("/id"));
  EXPECT_THAT(verdict(started + R"({"transport":"plant:coal"})"), HasSubstr("/transport"));
  EXPECT_THAT(verdict(R"("plant:report":{"fuel":"pigeons:post"})"), HasSubstr("/fuel"));
}

TEST_F(Verdicts, XmlAndCborBecomeTheSameJson) {
  const Json expected =
      Json::parse(json_with(R"("plant:report":{"total":"5","level":"3.14","state":"on","flags":"low high",
      "blob":"AQID","seen":[null],"fuel":"plant:coal","source":"/plant:pump[id='3']/rate","either":"none","heat":2,"sample":[1]})"));
  const std::string xml = xml_with(
      "<report xmlns='urn:acme:works' "
      "xmlns:w='urn:acme:works'><total>5</total><level>3.14</level><state>on</state>"
      "<flags>low "
      "high</flags><blob>AQID</blob><seen/><fuel>w:coal</fuel><source>/w:pump[w:id='3']/w:rate</source>"
      "<either>none</either><heat>2</heat><sample>1</sample></report>");
  const std::string cbor =
      report_by_sids(from_hex("01 05  02 c4822119013a  03 07  04 83 4101 01 4102  05 43010203  06 f6  07 "
                              "1863  08 82187003  09 d82c") +
                     cbor_text("none") + from_hex("0a 02") + cbor_text("sample") + from_hex("8101"));
  EXPECT_EQ(record(xml, kXml).at("module"), "plant");
  EXPECT_EQ(record(cbor, kCbor).at("event"), "report");
  EXPECT_EQ(telemetry_payload(xml, kXml), expected);
  EXPECT_EQ(telemetry_payload(cbor, kCbor), expected);
}

TEST_F(Verdicts, OfCbor) {
  Decoder decoder(settings_);
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {from_hex("03") + cbor_text("on"), "accepted"},
      {from_hex("03 01"), "/state"},
      {from_hex("01") + cbor_text("5"), "/total"},
      {from_hex("04 4104"), "/flags"},
      {from_hex("0d 8101"), "(SID 113) is not defined here"},
      {from_hex("1832 01"), "SID 150 is in no .sid file"},
      {cbor_text("heat") + from_hex("190100"), "256"},
  };
  for (const auto& [members, expected] : cases) {
    EXPECT_THAT(refusal_by(decoder, report_by_sids(members), kCbor), HasSubstr(expected));
  }
}

TEST_F(Verdicts, EqualEntriesCostNoMoreThanOthersAndCostlyConstraintsAreRefused) {
  const std::string samples = R"("sample":[)" + repeated("1,", 30'000) + "1]";
  EXPECT_EQ(verdict(R"("plant:report":{)" + samples + R"(,"row":[)" + repeated(R"({"n":1},)", 20'000) +
                    R"({"n":1}]})"),
            "accepted");
  EXPECT_THAT(verdict(R"("plant:guarded":{)" + samples + "}"), HasSubstr("over the limit"));
  std::string links;
  for (int i = 1; i < 5000; ++i) links += R"({"k":)" + std::to_string(i) + R"(,"to":0},)";
  EXPECT_THAT(verdict(R"("plant:guarded":{"link":[)" + links + R"({"k":0}]})"), HasSubstr("over the limit"));
}

TEST_F(Verdicts, MarkingKeepsWhatFailsButNotWhatIsMalformed) {
  settings_.marks_invalid = true;
  const std::string body = json_with(R"("plant:report":{"word":"1"})");
  const Json marked = record(body, kJson);
  EXPECT_THAT(marked.at("invalid").get<std::string>(), HasSubstr("/plant:report/word"));
  EXPECT_EQ(marked.at("payload"), Json::parse(body));
  EXPECT_FALSE(record(json_with(R"("plant:report":{})"), kJson).contains("invalid"));
  EXPECT_THAT(verdict(R"("plant:report":{)"), HasSubstr("malformed"));
}

}  // namespace
}  // namespace hello::notif::testing

#endif
