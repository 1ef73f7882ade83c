#include "notif/schema.hpp"

#include <sys/stat.h>
#include <chrono>
#include <ctime>
#include <thread>

#include "../temporary_folder.hpp"
#include "base/errors.hpp"
#include "decoding.hpp"
#include "notif/generator.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): LeakSanitizer's own names.
extern "C" [[gnu::weak]] void __lsan_disable();
extern "C" [[gnu::weak]] void __lsan_enable();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace hello::notif::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string kExamples = HELLO_SOURCE_DIR "/docs/examples/yang";

#if HELLO_WITH_YANG

constexpr std::string_view kModule = R"(module m {
  yang-version 1.1; namespace "urn:m"; prefix m;
  include part;
  feature extra;
  identity kind; identity link { base kind; }
  container ports {
    list port {
      key name;
      leaf name { type string; }
      leaf speed { type uint8; mandatory true; }
      leaf peer { type leafref { path "/ports/port/name"; } }
      notification flapped { leaf times { type uint8; mandatory true; } }
    }
  }
  notification alarm {
    leaf port { type leafref { path "/ports/port/name"; } must "/ports/port/speed > 1"; }
    leaf where { type union { type uint8; type instance-identifier; } }
    leaf note { when "/ports/port"; type string; mandatory true; }
    leaf level { type level; mandatory true; must ". != 4"; }
    leaf same { if-feature extra; type leafref { path "../level"; } }
    leaf kind { type identityref { base kind; } }
  }
})";

constexpr std::string_view kPart = R"(/* A part. */ submodule part {
  yang-version 1.1; belongs-to m { prefix m; }
  typedef level { type uint8 { range "1..5"; } }
})";

TEST(YangFaults, AModuleThatCrashesLibyangIsSkipped) {
  const TemporaryFolder folder;
  folder.write("tags.yang", "module tags { namespace urn:tags; prefix t; extension tag; }");
  // libyang 2.1 uses the type after freeing it, when it cleans up after the later fault.
  folder.write("faulty.yang", R"(module faulty { namespace urn:faulty; prefix f;
    import tags { prefix t; } import ietf-inet-types { prefix i; }
    leaf host { type i:ip-address { t:tag; } } leaf port { type undefined; } })");
  const auto schema = load_schema(folder.path());
  EXPECT_EQ(schema->module_count(), 1);
  EXPECT_THAT(schema->skipped(),
              ::testing::ElementsAre(AllOf(HasSubstr("faulty.yang"), HasSubstr("undefined"))));
}

TEST(YangFaults, ModulesLoadWhileAnotherThreadHoldsTheLockOfTheTimeZone) {
  const TemporaryFolder folder;
  folder.write("m.yang", "module m { namespace urn:m; prefix m; revision 2024-02-01; }");
  const std::jthread holder([until = std::chrono::steady_clock::now() + std::chrono::seconds(1)] {
    while (std::chrono::steady_clock::now() < until) ::tzset();
  });
  for (int i = 0; i < 10; ++i) EXPECT_EQ(load_schema(folder.path())->module_count(), 1);
}

TEST(YangFaults, OnlyThePatternThatCannotBeCompiledIsWaived) {
  const TemporaryFolder folder;
  const std::string huge = "'((" + std::string(400, 'a') + "|b) )' + \"{0,999}\"";
  folder.write("m.yang",
               "module m { namespace urn:m; prefix m; notification e { leaf pattern { type string {\n"
               "pattern " +
                   huge + " { error-message '}'; } pattern '[a-z]*';\npattern '(';}}}}");
  const auto schema = load_schema(folder.path());
  EXPECT_THAT(schema->skipped(), ::testing::IsEmpty());
  EXPECT_THAT(schema->waived(),
              ::testing::UnorderedElementsAre(AllOf(HasSubstr("m.yang, line 2"), HasSubstr("too large")),
                                              HasSubstr("m.yang, line 3")));
  Decoder decoder({.schema = schema});
  EXPECT_EQ(decoder.decode(json_with(R"("m:e":{"pattern":"xyz"})"), kJson).event, "e");
  EXPECT_THROW(decoder.decode(json_with(R"("m:e":{"pattern":"123"})"), kJson), Refusal);
}

TEST(YangFaults, AnExpressionOnWhichLibyangWouldCrashIsWaived) {
  const TemporaryFolder folder;
  folder.write("m.yang", R"yang(module m { yang-version 1.1; namespace urn:m; prefix m; notification e {
      leaf step { type uint32; must "8 mod . = 0"; must ". < 5"; must "deref(.)/../step"; must "enum-value(/) = 1"; }}})yang");
  Decoder decoder({.schema = load_schema(folder.path())});
  EXPECT_EQ(decoder.decode(json_with(R"("m:e":{"step":0})"), kJson).event, "e");
  EXPECT_THROW(decoder.decode(json_with(R"("m:e":{"step":8})"), kJson), Refusal);
}

TEST(YangFaults, ACircleOfLeafrefsThroughUnionsTakesAnyText) {
  const TemporaryFolder folder;
  folder.write("m.yang", R"(module m { yang-version 1.1; namespace urn:m; prefix m;
      typedef to-a { type union { type leafref { path "../a"; } type boolean; } }
      grouping circles {
        leaf a { type union { type leafref { path "../b"; } type uint8; } }
        leaf b { type to-a; }
        leaf-list c { type union { type to-a; type leafref { path "../c"; } } }
        leaf d { type leafref { path "../e"; } }
        leaf e { type union { type leafref { path "../d"; } type uint8; } }
        leaf level { type uint8; must ". < 5"; }
      }
      container data { uses circles; } notification e { uses circles; } })");
  // libyang counts references to types, and never frees the few hundred bytes of such a circle.
  const bool checks_leaks = &__lsan_disable != nullptr;
  if (checks_leaks) __lsan_disable();
  const auto schema = load_schema(folder.path());
  if (checks_leaks) __lsan_enable();
  Decoder decoder({.schema = schema});
  for (const std::string members :
       {R"("a":1)", R"("b":true)", R"("a":"x","b":"x","c":["x"],"d":"x","e":"x")"}) {
    EXPECT_EQ(refusal_by(decoder, json_with(R"("m:e":{)" + members + "}"), kJson), "accepted");
    EXPECT_EQ(
        refusal_by(decoder,
                   json_with(R"("ietf-yang-push:push-update":{"id":1,"datastore-contents":{"m:data":{)" +
                             members + "}}}"),
                   kJson),
        "accepted");
  }
  EXPECT_THAT(refusal_by(decoder, json_with(R"("m:e":{"a":1,"level":7})"), kJson), HasSubstr("level"));
}

TEST(YangFaults, ALeafrefInAUnionInsideAUnionIsChecked) {
  const TemporaryFolder folder;
  folder.write("m.yang", R"(module m { yang-version 1.1; namespace urn:m; prefix m; notification e {
      leaf a { type uint8; }
      leaf b { type union { type union { type leafref { path "../a"; } type empty; } type boolean; } } } })");
  Decoder decoder({.schema = load_schema(folder.path())});
  EXPECT_EQ(refusal_by(decoder, json_with(R"("m:e":{"a":1,"b":1})"), kJson), "accepted");
  EXPECT_THAT(refusal_by(decoder, json_with(R"("m:e":{"a":1,"b":2})"), kJson), HasSubstr("/m:e/b"));
}

TEST(YangFaults, APipeIsSkipped) {
  const TemporaryFolder folder;
  folder.write("m.yang", "module m { namespace urn:m; prefix m; }");
  for (const char* name : {"pipe.yang", "pipe.sid"}) ASSERT_EQ(::mkfifo((folder / name).c_str(), 0600), 0);
  EXPECT_THAT(
      load_schema(folder.path())->skipped(),
      ::testing::ElementsAre(HasSubstr("pipe.yang: it is not a regular file"), HasSubstr("pipe.sid")));
}

TEST(YangFaults, AConflictOfStatusCostsNoModule) {
  const TemporaryFolder folder;
  folder.write("m.yang", R"(module m { namespace urn:m; prefix m; notification e {
      container old { status "obsolete"; leaf status { /* still sent */ status deprecated; type uint8; } } } })");
  Decoder decoder({.schema = load_schema(folder.path())});
  EXPECT_EQ(refusal_by(decoder, json_with(R"("m:e":{"old":{"status":1}})"), kJson), "accepted");
  EXPECT_THAT(refusal_by(decoder, json_with(R"("m:e":{"old":{"status":300}})"), kJson), HasSubstr("/status"));
}

class Yang : public ::testing::Test {
 protected:
  Yang() {
    folder_.write("m@2024-01-01.yang", "\xef\xbb\xbf" + std::string(kModule));
    folder_.write("m@2020-01-01.yang", "module m { namespace \"urn:m\"; prefix m; }");
    folder_.write("part.yang", kPart);
  }

  std::string verdict(const std::string& event) {
    Decoder decoder({.schema = load_schema(folder_.path())});
    return event[0] == '<' ? refusal_by(decoder, xml_with(event), kXml)
                           : refusal_by(decoder, json_with(event), kJson);
  }

  void expect_updates_are_checked() {
    const auto json = [](const std::string& port) {
      return R"("ietf-yang-push:push-update":{"id":1,"datastore-contents":{"m:ports":{"port":[)" + port +
             "]}}}";
    };
    const auto xml = [](const std::string& port) {
      return "<push-update xmlns='urn:ietf:params:xml:ns:yang:ietf-yang-push' xmlns:p='urn:m'><id>1</id>"
             "<datastore-contents><p:ports><p:port>" +
             port + "</p:port></p:ports></datastore-contents></push-update>";
    };
    EXPECT_EQ(verdict(json(R"({"name":"a","peer":"elsewhere"})")), "accepted");
    EXPECT_EQ(verdict(xml("<p:name>a</p:name><p:speed> 1 </p:speed>")), "accepted");
    EXPECT_THAT(verdict(json(R"({"name":"a","speed":300})")), HasSubstr("/speed"));
    EXPECT_THAT(verdict(json(R"({"name":"a","colour":1})")), HasSubstr("colour"));
    EXPECT_THAT(verdict(json(R"({"speed":1})")), HasSubstr("key \"name\""));
    EXPECT_THAT(verdict(xml("<p:name>a</p:name><p:speed>fast</p:speed>")), HasSubstr("/speed"));
  }

  TemporaryFolder folder_;
};

TEST_F(Yang, NamesTheFailingNode) {
  EXPECT_EQ(verdict(R"("m:alarm":{"level":1,"same":1})"), "accepted");
  EXPECT_EQ(verdict("<alarm xmlns='urn:m' xmlns:k='urn:m'><level>\n2 </level><kind>k:link</kind></alarm>"),
            "accepted");
  EXPECT_THAT(verdict(R"("m:alarm":{"level":9})"), HasSubstr("/m:alarm/level"));
  EXPECT_THAT(verdict(R"("m:alarm":{"level":4})"), HasSubstr("/m:alarm/level"));
  EXPECT_THAT(verdict(R"("m:alarm":{"level":1,"same":2})"), HasSubstr("/m:alarm/same"));
  EXPECT_THAT(verdict(R"("m:alarm":{})"), HasSubstr("\"level\""));
  EXPECT_THAT(verdict("<alarm xmlns='urn:m'><level>1</level><odd/></alarm>"), HasSubstr("\"odd\""));
  EXPECT_THAT(verdict(R"("other:alarm":{})"), HasSubstr("\"other\""));
  EXPECT_THAT(verdict(R"("event":{})"), HasSubstr("does not fit"));
  EXPECT_THAT(verdict(R"("m:ports":{})"), HasSubstr("not as a notification"));
  EXPECT_THAT(verdict("<ports xmlns='urn:m'><port><name>a</name></port></ports>"),
              HasSubstr("not as a notification"));
}

TEST_F(Yang, ChecksANotificationInsideAList) {
  EXPECT_EQ(verdict(R"("m:ports":{"port":[{"name":"a","flapped":{"times":2}}]})"), "accepted");
  EXPECT_THAT(verdict(R"("m:ports":{"port":[{"name":"a","flapped":{}}]})"), HasSubstr("\"times\""));
}

TEST_F(Yang, WaivesReferencesIntoTheDatastoreAndNothingElse) {
  const std::string references = R"("m:alarm":{"port":"a","note":"n","where":"/m:ports/port[name='a']")";
  EXPECT_EQ(verdict(references + R"(,"level":1})"), "accepted");
  EXPECT_THAT(verdict(references + "}"), HasSubstr("\"level\""));
}

TEST_F(Yang, ChecksTheDataInAnUpdateWithOrWithoutItsModule) {
  expect_updates_are_checked();
  EXPECT_EQ(verdict(R"("ietf-subscribed-notifications:subscription-started":{"id":1})"), "accepted");

  folder_.write("ietf-yang-push.yang", R"(module ietf-yang-push {
    yang-version 1.1; namespace "urn:ietf:params:xml:ns:yang:ietf-yang-push"; prefix p;
    notification push-update { leaf id { type uint32; } anydata datastore-contents; } })");
  expect_updates_are_checked();
  EXPECT_THAT(verdict(R"("ietf-yang-push:push-update":{"id":"x"})"), HasSubstr("/id"));
}

TEST_F(Yang, ABadFolderIsNamed) {
  const auto loading = [](const std::string& path) { return [path] { load_schema(path); }; };
  EXPECT_THAT(loading(folder_ / "absent"), ThrowsMessage<UsageError>(HasSubstr("absent")));
  TemporaryFolder empty;
  EXPECT_THAT(loading(empty.path()), ThrowsMessage<UsageError>(HasSubstr("no module")));
  empty.write("n.yang", "module n { namespace \"urn:n\"; prefix n; import gone { prefix g; } }");
  EXPECT_THAT(loading(empty.path()),
              ThrowsMessage<UsageError>(AllOf(HasSubstr("n.yang"), HasSubstr("gone"))));
}

TEST_F(Yang, SkipsEachFileThatCannotBeUsedAndSaysWhy) {
  const auto write = [&](const std::string& file, const std::string& name, const std::string& body) {
    folder_.write(file, "module " + name + " { namespace 'urn:" + name + "'; prefix x; " + body + " }");
  };
  const std::string addition =
      "import m { prefix m; } deviation /m:ports/m:port/m:peer { deviate add { units a; } }";
  write("a.yang", "a", "rpc go { leaf l { type string; } }");
  write("b.yang", "b", "import gone { prefix g; }");
  write("c.yang", "c", "import m { prefix m; } deviation /m:ports { deviate replace { units a; } }");
  write("d.yang", "d", addition);
  write("e.yang", "e", addition);
  write("f-new.yang", "f", "revision 2025-01-01; leaf l { type absent; }");
  write("f-old.yang", "f", "revision 2020-01-01; notification n;");
  folder_.write("m.sid", "{");
  const auto schema = load_schema(folder_.path());
  EXPECT_EQ(schema->module_count(), 3);
  EXPECT_THAT(schema->skipped(), ::testing::UnorderedElementsAre(
                                     HasSubstr("a.yang: "), AllOf(HasSubstr("b.yang: "), HasSubstr("gone")),
                                     HasSubstr("c.yang: "), HasSubstr("e.yang: "),
                                     AllOf(HasSubstr("f-new.yang: "), HasSubstr("absent")),
                                     HasSubstr("m@2020-01-01.yang: m is there twice"), HasSubstr("m.sid: ")));
  EXPECT_EQ(verdict(R"("m:alarm":{"level":1})"), "accepted");
  EXPECT_EQ(verdict(R"("f:n":{})"), "accepted");
}

TEST_F(Yang, SkipsOnlyTheModuleAtFaultAndThoseThatNeedIt) {
  const auto write = [&](const std::string& name, const std::string& body) {
    folder_.write(name + ".yang",
                  "module " + name + " { namespace 'urn:" + name + "'; prefix x; " + body + " }");
  };
  // libyang takes this default only if the identity's module is more than imported.
  write("a-user", "import kinds { prefix k; } leaf l { type identityref { base k:kind; } default k:one; }");
  write("kinds", "identity kind; identity one { base kind; }");
  write(
      "broken",
      "typedef small { type uint8; } container c {\ndescription 'a;\n}' + \"b\"; leaf l { type absent; } }");
  write("adds-to-broken", "import broken { prefix b; } augment /b:c { leaf more { type string; } }");
  write("types-of-broken",
        "import broken { prefix b; } notification n { leaf description { type b:small; } }");
  write("victim", "leaf target { type string; } leaf link { type leafref { path /target; } }");
  write("remover", "import victim { prefix v; } deviation /v:target { deviate not-supported; }");
  write("misspelt", "description\n'one\ntwo';\nlaef l;");
  for (int i = 0; i < 60; ++i) write("plain" + std::to_string(i), "notification n;");

  const auto schema = load_schema(folder_.path());
  EXPECT_EQ(schema->module_count(), 65);
  EXPECT_THAT(
      schema->skipped(),
      ::testing::UnorderedElementsAre(
          AllOf(HasSubstr("/broken.yang: "), HasSubstr("absent")),
          AllOf(HasSubstr("adds-to-broken.yang: "), HasSubstr("imports broken, which is skipped")),
          HasSubstr("remover.yang: "), AllOf(HasSubstr("misspelt.yang: "), HasSubstr("Line number 4")),
          HasSubstr("m is there twice")));
  EXPECT_THAT(verdict(R"("types-of-broken:n":{"description":256})"), HasSubstr("256"));
}

TEST_F(Yang, FindsEachOfManyFaultsAmongModulesThatAugmentTheSameOne) {
  std::vector<::testing::Matcher<std::string>> expected = {HasSubstr("m is there twice")};
  for (int i = 10; i < 90; ++i) {
    const std::string name = "n" + std::to_string(i);
    const bool is_broken = i % 4 == 1;
    folder_.write(name + ".yang",
                  "module " + name + " { namespace 'urn:" + name +
                      "'; prefix x; import m { prefix m; } augment /m:alarm { leaf l { type " +
                      (is_broken ? "absent" : "uint8") + "; } } }");
    if (is_broken) expected.push_back(AllOf(HasSubstr(name + ".yang: "), HasSubstr("absent")));
  }
  const auto schema = load_schema(folder_.path());
  EXPECT_EQ(schema->module_count(), 61);
  EXPECT_THAT(schema->skipped(), ::testing::UnorderedElementsAreArray(expected));
  EXPECT_EQ(verdict(R"("m:alarm":{"level":1,"n10:l":1,"n88:l":2})"), "accepted");
}

TEST_F(Yang, LoadsSubmodulesThatIncludeOthers) {
  folder_.write(
      "top.yang",
      "module top { namespace 'urn:top'; prefix t; include one; include two; notification n { uses g; } }");
  folder_.write(
      "one.yang",
      "submodule one { belongs-to top { prefix t; } include two; include 'three'; // include none;\n"
      "grouping g { description \"\\\" include none; }\"; leaf l { type small; } } }");
  folder_.write("two.yang",
                "submodule two { belongs-to top { prefix t; } import marks { prefix k; } k:mark; }");
  folder_.write("three.yang",
                "submodule three { belongs-to top { prefix t; } typedef small { type uint8; } }");
  folder_.write("marks.yang", "module marks { namespace 'urn:marks'; prefix k; extension mark; }");
  EXPECT_EQ(verdict(R"("top:n":{"l":1})"), "accepted");
  EXPECT_THAT(verdict(R"("top:n":{"l":256})"), HasSubstr("/top:n/l"));
}

TEST(ExampleModule, DescribesWhatTheGeneratorMakes) {
  Decoder decoder({.schema = load_schema(kExamples)});
  for (const ContentType& type : {kJson, kXml, kCbor}) {
    for (const auto size : {std::optional<std::size_t>(), {200}, {7000}}) {
      EXPECT_EQ(refusal_by(decoder, Generator(type.type.encoding, size).next({}, 5), type), "accepted");
    }
  }
}

#else

TEST(Yang, ABuildWithoutItSaysSo) {
  EXPECT_THAT([] { load_schema(kExamples); },
              ThrowsMessage<UsageError>(AllOf(HasSubstr("no YANG"), HasSubstr("HELLO_WITH_YANG"))));
}

#endif

}  // namespace
}  // namespace hello::notif::testing
