#include <gtest/gtest.h>

#include <hello/load.hpp>
#include <hello/server.hpp>

TEST(Users, AreServedUnderLoadUntilTheServerIsOverloaded) {
  hello::Server server;
  server.handle("GET", "/users/{id}", [](const hello::ReceivedRequest& request) {
    return hello::Response{200, {{"Content-Type", "text/plain"}}, "user " + request.path_parameters.at("id")};
  });
  server.set_lag(std::chrono::milliseconds(5), "lognormal");

  const hello::LoadOptions load{server.url() + "/users/7", {"-n200", "--expect_body_contains=user 7"}};
  const hello::LoadResult result = hello::run_load(load);
  EXPECT_TRUE(result.passed) << result.report;
  EXPECT_LT(result.figure("p99"), 10'000);  // Milliseconds.
  ASSERT_EQ(server.requests().size(), 200U);
  EXPECT_EQ(server.requests().back().path, "/users/7");

  server.set_fault("overload:100%");
  EXPECT_EQ(hello::run_load(load).statuses.at(503), 200U);
}
