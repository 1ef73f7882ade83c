#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

// What `performance import` infers from a HAR file, beyond the requests as they stand.

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// A POST if there is a `sent` body.
json entry(const std::string& path, const std::string& answer = "", const json& sent = nullptr) {
  json request{{"method", sent.is_null() ? "GET" : "POST"}, {"url", "http://localhost" + path}};
  if (!sent.is_null()) request["postData"] = {{"mimeType", "application/json"}, {"text", sent.dump()}};
  return {{"startedDateTime", "2030-01-31T12:00:00Z"},
          {"request", request},
          {"response", {{"status", 200}, {"content", {{"text", answer}}}}}};
}

json with(json entry, const json& changes) {
  entry.merge_patch(changes);
  return entry;
}

struct Imported : Outcome {
  explicit Imported(const std::vector<json>& entries)
      : Outcome(run({performance_program(), "import", "-"}, json{{"log", {{"entries", entries}}}}.dump())),
        steps(json::parse(out).at("steps")) {}

  std::vector<std::string> paths() const {
    std::vector<std::string> found;
    for (const json& step : steps) found.push_back(step.at("path"));
    return found;
  }

  json steps;
};

TEST(ImportHar, HidesWhatWasTypedIntoAPasswordField) {
  const Imported imported(
      {entry("/",
             "<input name=user><INPUT name='mot'\ntype=\"password\"><input type=password "
             "name=a[geheim]><input data-type=password name=hint>"),
       entry("/login?a[geheim]=hunter1", "",
             {{"user", "ann"}, {"hint", "pet"}, {"mot", "hunter2"}, {"newPw", "hunter3"}})});
  EXPECT_THAT(imported.out + imported.err, Not(HasSubstr("hunter")));
  EXPECT_EQ(imported.steps[1]["json"],
            json({{"user", "ann"}, {"hint", "pet"}, {"mot", "${mot}"}, {"newPw", "${newpw}"}}));
}

TEST(ImportHar, APasswordIsNotTakenFromAPageThatHappensToHaveIt) {
  const Imported imported({entry("/", "<input type=password name=mot><p>Ask the administrator</p>"),
                           entry("/login", "", {{"mot", "password"}, {"new_password", "administrator"}})});
  EXPECT_FALSE(imported.steps[0].contains("capture"));
  EXPECT_THAT(imported.err, testing::AllOf(HasSubstr("SCENARIO_MOT"), HasSubstr("SCENARIO_NEW_PASSWORD")));
}

TEST(ImportHar, CapturesTheIdOfWhatAPostMade) {
  const Imported imported(
      {entry("/orders/7"),
       entry("/orders/", R"({"count": 7, "data": {"id": 7, "owner": {"id": 3}}})", json::object()),
       entry("/orders/7/items/7?page=7"), entry("/orders/3"),
       entry("/carts", R"({"cartId": "c0ffee-1234", "shop_id": "shop-5678"})", {{"shop", "shop-5678"}}),
       entry("/shop-5678/c0ffee-1234?c=c0ffee-1234", "", {{"cart", "c0ffee-1234"}})});
  EXPECT_THAT(imported.paths(), ElementsAre("/orders/7", "/orders/", "/orders/${orders_id}/items/7?page=7",
                                            "/orders/3", "/carts", "/shop-5678/${cartid}?c=${cartid}"));
  EXPECT_EQ(imported.steps[1]["capture"], json::parse(R"({"orders_id": {"json": "/data/id"}})"));
  EXPECT_EQ(imported.steps[4]["capture"], json::parse(R"({"cartid": {"json": "/cartId"}})"));
  EXPECT_EQ(imported.steps[5]["json"]["cart"], "${cartid}");
}

TEST(ImportHar, CapturesAnIdFromALinkAndSendsItWhereverItsNounStands) {
  const auto redirect = [](const std::string& path, const std::string& location) {
    return with(
        entry(path, "", {{"title", "My hats"}}),
        {{"response", {{"status", 302}, {"headers", {{{"name", "Location"}, {"value", location}}}}}}});
  };
  const Imported imported(
      {redirect("/v1/group/add/", "http://localhost/v1/group/3/change/"), entry("/v1/group/3/change/?page=3"),
       redirect("/note.php", "/note.php?id=4"), entry("/note.php?id=4"), redirect("/posts", "/posts/my-hats"),
       entry("/posts/my-hats"), entry("/checkout", R"({"order_id": 5, "url": "/bills/6"})", json::object()),
       entry("/orders/edit/5"), entry("/bills/6.pdf"),
       entry("/users/3?id=3", "", {{"groupId", 3}, {"orders", {5}}, {"count", 5}})});

  const ScriptedServer site([&](RawSocket& socket) {
    const auto serve = [&](const std::string& request, const std::string& location = "",
                           const std::string& body = "") {
      const RawResponse got = socket.read_message();
      EXPECT_THAT(got.header, testing::StartsWith(request + " "));
      socket.send(fmt::format("HTTP/1.1 {} X\r\nLocation: {}\r\nContent-Length: {}\r\n\r\n{}",
                              location.empty() ? 200 : 302, location, body.size(), body));
      return got.body;
    };
    serve("POST /v1/group/add/", "http://localhost/v1/group/13/change/");
    serve("GET /v1/group/13/change/?page=3");
    serve("POST /note.php", "/note.php?id=14");
    serve("GET /note.php?id=14");
    serve("POST /posts", "/posts/my-hats-2");
    serve("GET /posts/my-hats-2");
    serve("POST /checkout", "", R"({"order_id": 15, "url": "/bills/16"})");
    serve("GET /orders/edit/15");
    serve("GET /bills/16.pdf");
    EXPECT_EQ(serve("POST /users/3?id=3"), R"({"count":5,"groupId":13,"orders":[15]})");
  });
  const TempFolder files;
  const LoadRun replay =
      load({site.url(), "--scenario=" + files.write("s.json", imported.out), "-c1", "-n10"});
  EXPECT_EQ(replay.status, 0) << replay << imported.out;
}

TEST(ImportHar, PointsOutAnIdThatAPostMayHaveMadeWithoutGivingIt) {
  const Imported imported({entry("/groups/1"), entry("/groups/add", "", json::object()), entry("/groups/1"),
                           entry("/groups/2"), entry("/users/3")});
  EXPECT_THAT(imported.err, HasSubstr("so these send recorded ones: GET /groups/2\n"));
}

TEST(ImportHar, EachRoundStartsWithOnlyTheCookiesOfSetup) {
  json scenario = json::parse(Imported({entry("/login"), entry("/home")}).out);
  scenario["setup"] = {{{"path", "/consent"}}};
  const ScriptedServer site([&](RawSocket& socket) {
    const auto serve = [&](const std::string& cookies, const std::string& set) {
      EXPECT_THAT(socket.read_message().header, HasSubstr(cookies + "\r\n"));
      socket.send("HTTP/1.1 200 OK\r\nSet-Cookie: " + set + "\r\nContent-Length: 0\r\n\r\n");
    };
    serve("", "a=1");
    for (int round = 0; round < 2; ++round) {
      serve("Cookie: a=1", "b=2");
      serve("Cookie: a=1; b=2", "a=3");
    }
  });
  const TempFolder files;
  const LoadRun replay =
      load({site.url(), "--scenario=" + files.write("s.json", scenario.dump()), "--num_users=1", "-n5"});
  EXPECT_EQ(replay.status, 0) << replay;
}

/// A site's page, with a token where `{0}` is, or escaped for a URL, HTML, a script or base64 at `{1}` to
/// `{4}`.
struct Giving {
  std::string header;
  std::string page;

  static std::string filled(const std::string& text, const std::string& token) {
    std::string url;
    std::string html;
    std::string script;
    for (const char c : token) {
      url += c == '+' ? "%2B" : c == '/' ? "%2F" : c == '=' ? "%3D" : std::string(1, c);
      html += c == '+' ? "&#x2B;" : std::string(1, c);
      script += c == '/' ? "\\/" : c == '=' ? "\\u003d" : std::string(1, c);
    }
    return fmt::format(fmt::runtime(text), token, url, html, script, to_base64(token));
  }
};

TEST(ImportHar, CapturesAValueWhereverItStoodAndHoweverItWasEscaped) {
  const std::vector<Giving> ways = {
      {"", R"(<input name=other value=1><input type="hidden" name="state" value="{2}">)"},
      {"", R"(<INPUT value='x'><input value='{2}' title="a" id='state'>)"},
      {"", R"(<meta name=a content=b><meta name=state content={2}>)"},
      {"", R"(<form action="/go?a=1&amp;state={1}&amp;b=2">)"},
      {"", R"(<a href="/i?s=1"><a href="/i?s=2">x</a><a href="/i?s=3">x</a><a href="/i?s={1}">)"},
      {"", R"(<div data-page="{{&quot;state&quot;:&quot;{3}&quot;}}">)"},
      {"", R"(<script>go({{ a: 'b', state: '{3}' }})</script>)"},
      {"", R"(<reply><a>1</a><state>{0}</state></reply>)"},
      {"", R"({{"items": [{{}}, {{"a": "{3}"}}]}})"},
      {"", R"({{"next": "/go?state={1}"}})"},
      {"", R"({{"packed": "{4}"}})"},
      {"", "{0}\n"},
      {"Location: /go?state={1}&a=1", ""},
      {"Link: </a?back=%2Fb%3Fs%3D{0}>; rel=next", ""},
      {"Set-Cookie: XSRF-TOKEN={1}; Path=/", ""}};
  const auto token = [](const char* start, std::size_t way) {
    return fmt::format("{}{}/x+y=", start, way + 100);
  };
  std::vector<json> entries;
  json sent = json::array();
  json expected = json::array();
  for (std::size_t i = 0; i < ways.size(); ++i) {
    const std::string old = token("recorded", i);
    entries.push_back(entry(fmt::format("/{}", i), Giving::filled(ways[i].page, old)));
    const std::string header = Giving::filled(ways[i].header, old);
    if (const std::size_t colon = header.find(": "); colon != std::string::npos)
      entries.back()["response"]["headers"] = {
          {{"name", header.substr(0, colon)}, {"value", header.substr(colon + 2)}}};
    sent.push_back(old);
    expected.push_back(token("fresh/+a", i));
  }
  entries.push_back(entry("/save", "", sent));
  const Imported imported(entries);
  EXPECT_THAT(imported.out + imported.err,
              Not(testing::AnyOf(HasSubstr("recorded1"), HasSubstr("SCENARIO_"))));

  const ScriptedServer site([&](RawSocket& socket) {
    for (std::size_t i = 0; i < ways.size(); ++i) {
      socket.read_message();
      const std::string page = Giving::filled(ways[i].page, expected[i]);
      const std::string header =
          ways[i].header.empty() ? "A: b" : Giving::filled(ways[i].header, expected[i]);
      socket.send(
          fmt::format("HTTP/1.1 200 OK\r\n{}\r\nContent-Length: {}\r\n\r\n{}", header, page.size(), page));
    }
    EXPECT_EQ(socket.read_message().body, expected.dump());
    socket.send("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
  });
  const TempFolder files;
  const LoadRun replay = load({site.url(), "--scenario=" + files.write("s.json", imported.out), "-c1",
                               fmt::format("-n{}", entries.size())});
  EXPECT_EQ(replay.status, 0) << replay << imported.out;
}

TEST(ImportHar, CapturesWhatTheServerMadeUpWhereverItIsSent) {
  const json xml = json::parse(
      R"({"request": {"method": "POST", "postData": {"mimeType": "text/xml", "text": "<a>7f3a9c2e</a>"},
                                   "headers": [{"name": "If-Match", "value": "\"v81726354\""}]}})");
  const Imported imported(
      {with(entry("/",
                  "<a href=/top-10-hats></a><a href=/i/7f3a9c2e></a><input type=hidden name=execution "
                  "value=e1s1>"),
            json::parse(R"({"response": {"headers": [{"name": "ETag", "value": "\"v81726354\""}]}})")),
       entry("/top-10-hats?execution=e1s1&other=e1s1"),
       with(entry("/i/7f3a9c2e?back=%2Fj%2F7f3a9c2e"), xml)});
  EXPECT_THAT(imported.paths(), ElementsAre("/", "/top-10-hats?execution=${execution}&other=e1s1",
                                            "/i/${id}?back=%2Fj%2F${id}"));
  EXPECT_EQ(imported.steps[2]["body"], "<a>${id}</a>");
  EXPECT_EQ(imported.steps[0]["capture"]["if_match"], json({{"header", "ETag"}}));
}

TEST(ImportHar, ACookieThatKeepsChangingNeedsOnlyAFewVariables) {
  std::vector<json> entries;
  for (int i = 0; i < 100; ++i) {
    entries.push_back(entry("/", "<p>a page</p>"));
    entries.back()["request"]["headers"] = {
        {{"name", "Cookie"}, {"value", fmt::format("seen=hunter2{:04}", i)}}};
  }
  const Imported imported(entries);
  EXPECT_EQ(json::parse(imported.out)["variables"].size(), 3);
  EXPECT_THAT(imported.out + imported.err,
              testing::AllOf(HasSubstr("keeps changing: seen (97 times)"), Not(HasSubstr("hunter2"))));
}

TEST(ImportHar, SendsWhatAServiceWorkerPassedOnOnce) {
  const json relayed{{"time", 20}, {"response", {{"_fetchedViaServiceWorker", true}}}};
  const json own{{"response", {{"_serviceWorkerResponseSource", "fallback-code"}}}};
  const json order = entry("/orders", "", json::object());
  const Imported imported({with(order, relayed), with(order, relayed), order, order,
                           with(with(entry("/draft", "", json::object()), relayed), own)});
  EXPECT_THAT(imported.paths(), ElementsAre("/orders", "/orders"));
  EXPECT_THAT(imported.err, HasSubstr("Answered by a service worker: POST /draft"));
}

TEST(ImportHar, LeavesOutABodyThatTheBrowserMisread) {
  const auto post = [](const std::string& path, const std::string& text, const std::string& length) {
    return with(entry(path), {{"request",
                               {{"method", "POST"},
                                {"postData", {{"text", text}}},
                                {"headers", {{{"name", "Content-Length"}, {"value", length}}}}}}});
  };
  const Imported imported(
      {post("/text", "é", "2"), post("/latin", "é", "1"), post("/proto", "\b\u0096\x01", "")});
  EXPECT_THAT(imported.paths(), ElementsAre("/text"));
  EXPECT_THAT(imported.err, HasSubstr("add it with body_file: POST /latin, POST /proto"));
}

TEST(ImportHar, TakesHalfCharactersAndOtherSpellingsOfAZone) {
  const Outcome imported = run({performance_program(), "import", "-"}, R"({"log": {"entries": [
      {"startedDateTime": "2030-01-31T13:00:00.000+0100", "request": {"method": "GET", "url": "http://localhost/a|b"},
       "response": {"status": 200, "content": {"text": "\ud83d \ude00\ud83d"}}},
      {"startedDateTime": "2030-01-31T12:00:02+0000", "response": {"status": 200},
       "request": {"method": "PUT", "url": "http://localhost/", "postData": {"text": "\ud83d\ude00\\ud83d"}}}]}})");
  ASSERT_EQ(imported.status, 0) << imported;
  const json steps = json::parse(imported.out)["steps"];
  EXPECT_EQ(steps[0]["path"], "/a|b");
  EXPECT_EQ(steps[0]["think"], "2s");
  EXPECT_EQ(steps[1]["body"], "😀\\ud83d");
}

TEST(ImportHar, LeavesOutAnUploadWhoseBodyIsMissing) {
  const json upload = json::parse(
      R"({"request": {"method": "POST", "bodySize": 0, "headers": [{"name": "Content-Length", "value": "285"}]}})");
  const Imported imported({entry("/"), with(entry("/upload"), upload)});
  EXPECT_THAT(imported.paths(), ElementsAre("/"));
  EXPECT_THAT(imported.err, HasSubstr("The body was not recorded: POST /upload"));
}

TEST(ImportHar, LeavesOutRepeatsThatNeverReachedTheServer) {
  const json cached{{"_fromCache", "disk"}};
  const json untransferred{{"response", {{"_transferSize", 0}}}};
  const json relayed = with(untransferred, {{"response", {{"_fetchedViaServiceWorker", true}}}});
  const Imported imported({with(entry("/a"), cached), with(entry("/a"), cached), entry("/b"), entry("/b"),
                           with(entry("/b"), untransferred), entry("/c"),
                           with(with(entry("/c"), relayed), {{"startedDateTime", "2030-01-31T12:00:01Z"}})});
  EXPECT_THAT(imported.paths(), ElementsAre("/a", "/b", "/b", "/c", "/c"));
  EXPECT_THAT(imported.err, HasSubstr("cache answered: GET /a, GET /b"));
}

}  // namespace
}  // namespace hello::e2e
