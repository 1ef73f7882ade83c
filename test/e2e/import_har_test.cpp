#include <gmock/gmock.h>

#include "support/load_run.hpp"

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
                           with(entry("/b"), untransferred), entry("/c"), with(entry("/c"), relayed)});
  EXPECT_THAT(imported.paths(), ElementsAre("/a", "/b", "/b", "/c", "/c"));
  EXPECT_THAT(imported.err, HasSubstr("cache answered: GET /a, GET /b"));
}

}  // namespace
}  // namespace hello::e2e
