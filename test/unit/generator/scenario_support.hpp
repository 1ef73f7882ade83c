#pragma once

#include <gmock/gmock.h>

#include <map>

#include "base/errors.hpp"
#include "workloads/scenario/scenario.hpp"
#include "workloads/scenario/scenario_user.hpp"

namespace hello::load::scenario {

using testing::HasSubstr;

/// Files and environment variables, by name.
using Inputs = std::map<std::string, std::string>;

using Player = RequestUser<>;

struct PlaySettings {
  std::uint64_t seed = 1;
  Shard shard;
  Demand demand;
};

/// A scenario whose users a test plays by hand.
struct Played {
  Played(Scenario scenario, const PlaySettings& settings)
      : shared(std::move(scenario), {.seed = settings.seed, .shard = settings.shard}) {}

  std::unique_ptr<Player> make_user(std::uint64_t index) const {
    return std::unique_ptr<Player>(dynamic_cast<Player*>(make_scenario_user(basis, shared, index).release()));
  }

  RequestBasis basis;
  SharedScenario shared;
};

/// A scenario with these top-level members, for the server `http://site:81`.
inline std::unique_ptr<Played> workload_of(const std::string& members, const http::ClientRequest& common = {},
                                           const Inputs& inputs = {}, const PlaySettings& settings = {}) {
  const ReadContext context{
      .url = {.host = "site", .port = 81},
      .demand = settings.demand,
      .read_file = [&](const std::string& name) { return inputs.at(name); },
      .environment =
          [&](const char* name) { return inputs.contains(name) ? inputs.at(name).c_str() : nullptr; }};
  return std::make_unique<Played>(read_scenario(R"({"format": 1, )" + members + "}", common, context),
                                  settings);
}

/// The error that reading gives, or `accepted`.
inline std::string refusal(const std::string& members, const Inputs& inputs = {},
                           const PlaySettings& settings = {}) {
  try {
    workload_of(members, {}, inputs, settings);
    return "accepted";
  } catch (const UsageError& error) {
    return error.what();
  }
}

inline PreparedRequest next_request(Player& user, std::uint64_t number = 0) {
  if (!std::holds_alternative<Send>(user.next())) throw std::logic_error("the user does not want to send");
  return user.prepare(number);
}

inline std::optional<CheckFailure> answer(Player& user, const PreparedRequest& prepared,
                                          std::string_view body) {
  ResponseCheck response;
  response.begin(*prepared.expectation);
  response.on_status(200);
  response.on_field("set-cookie", "other=1");
  response.on_field("set-cookie", "id=c00kie; Path=/");
  response.on_field("etag", "v7");
  response.on_body(body);
  return user.check(response);
}

/// Answers the next request with `body`, which must pass, and returns the request's target.
inline std::string visit(Player& user, std::string_view body = "") {
  const PreparedRequest prepared = next_request(user);
  EXPECT_FALSE(answer(user, prepared, body)) << prepared.request->target;
  return prepared.request->target;
}

}  // namespace hello::load::scenario
