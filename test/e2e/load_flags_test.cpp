// Flags that were once misread or dropped in silence, and what a result says of its inputs.

#include <filesystem>
#include <mutex>

#include "base/files.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Flags : public testing::Test {
 protected:
  static Outcome performance(const Arguments& arguments) {
    return run(Arguments{performance_program()} + arguments);
  }

  /// Saves the result of a short run, and returns the file's path.
  std::string save(const std::string& name, const Arguments& flags) {
    const Outcome outcome = performance(Arguments{"-n4", "-c2", "--json=" + files_.path(name)} + flags);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return files_.path(name);
  }

  Outcome merge(const Arguments& first, const Arguments& second) {
    return performance(
        {"merge", save("0", first + Arguments{"--shard=0/2"}), save("1", second + Arguments{"--shard=1/2"})});
  }

  Outcome study(const Arguments& flags) {
    return performance(Arguments{"study", "-n2", "--out=" + files_.path("study"), server_.url()} + flags);
  }

  HelloServer server_;
  TempFolder files_;
};

TEST_F(Flags, EveryThresholdCountsInEveryCommand) {
  const Arguments limits{"--threshold=p99<1ns", "--threshold=error_rate<1%"};
  const LoadRun run = load({server_.url(), "-n5"}, limits);
  EXPECT_EQ(run.status, 1) << run;
  EXPECT_EQ(run.result["config"]["threshold"], "p99<1ns,error_rate<1%");
  const std::string shard = save("0", {server_.url(), "--shard=0/2"});
  const std::string other = save("1", {server_.url(), "--shard=1/2"});
  EXPECT_EQ(performance(Arguments{"report", shard} + limits).status, 1);
  EXPECT_THAT(performance(Arguments{"merge", shard, other} + limits).out, HasSubstr("missed p99<1ns"));
  EXPECT_EQ(study(limits).status, 1);
  EXPECT_THAT(read_file(files_.path("study/study.manifest")),
              AllOf(HasSubstr("p99<1ns"), HasSubstr("error_rate<1%")));
}

TEST_F(Flags, AThresholdOnAnUnknownStepStopsAllLoad) {
  const ScriptedServer server([](RawSocket&) {});
  const std::string known = files_.write("a", R"({"format": 1, "steps": [{"name": "pay", "path": "/"}]})");
  const std::string unknown = files_.write("b", R"({"format": 1, "steps": [{"name": "buy", "path": "/"}]})");
  const Arguments flags{server.url(), "-n1", "--threshold=pay:p95<1s"};
  const Arguments study{"study", "--vary=scenario=" + known + "," + unknown, "--out=" + files_.path("study")};
  for (const Arguments& command : {flags, flags + Arguments{"--scenario=" + unknown}, study + flags}) {
    const Outcome outcome = performance(command);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("--threshold"), HasSubstr("pay")));
  }
  EXPECT_EQ(server.connections(), 0);
}

TEST_F(Flags, InputThatWouldSwitchAGateOffOrSendTheWrongThingIsRefused) {
  const ScriptedServer server([](RawSocket&) {});
  const std::string scenario =
      files_.write("s.json", R"({"format": 1, "steps": [{"path": "/", "think": 500}]})");
  const std::pair<Arguments, std::string> cases[] = {
      {{"--threshold=p95<100"}, "write p95<100ms or p95<100s"},
      {{"--threshold=error_rate<0.9"}, "write error_rate<0.9% or error_rate<90%"},
      {{"--threshold="}, "--threshold has an empty value"},
      {{"-T", "2000"}, "write 2000ms or 2000s"},
      {{"--scenario=" + scenario, "-d30"}, R"(write "500ms" or "500s")"},
      {{"--body=@order.json"}, "write --body_file=order.json"},
      {{"--scenario=" + scenario, "--scenario=" + scenario}, "--scenario"},
      {{"--flagfile=" + files_.write("two", "--rate=5 --threshold=p99<1ms\n")},
       "two:1: --threshold is a second flag"},
      {{"--flagfile=" + files_.write("empty", "")}, "is empty"},
      {{"--start_at=60"}, "is not a time"},
      {{"--flagfile=" + files_.write("continued", "--body=a \\\n--rate=5\n")}, "backslash"},
      {{"--warmup=soon", "--warmup=0"}, "'soon'"},
  };
  for (const auto& [flags, message] : cases) {
    const Outcome outcome = performance(Arguments{server.url(), "-n5"} + flags);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(server.connections(), 0);

  const std::string result = save("r", {server_.url(), "-n1", "-n5", "-T30", "-d3600"});
  for (const Arguments& command : {Arguments{"report", result, "--threshold=p95<100"},
                                   {"report", result, "--threshold="},
                                   {"compare", result, result, "--max_regression=1"}}) {
    EXPECT_EQ(performance(command).status, 2) << command.back();
  }
  for (const char* flag : {"--tls_cert=", "--yang_dir=", "--idle_timeout=5000"})
    EXPECT_EQ(run({hello_program(), "--port=0", "--address=127.0.0.1", flag}).status, 2) << flag;
}

TEST_F(Flags, EveryExpectedTextMustBeInTheBody) {
  const Arguments flags{server_.url("/echo"), "-n2", "--body=one two", "--expect_body_contains=two"};
  EXPECT_EQ(load(flags, {"--expect_body_contains=one"}).status, 0);
  EXPECT_EQ(load({"--expect_body_contains=three"}, flags)["/errors/body_mismatch"], 2);
}

TEST_F(Flags, TryListsOnlyWhatItTakes) {
  EXPECT_THAT(performance({"try", "--help"}).out,
              AllOf(HasSubstr("--scenario"), Not(HasSubstr("--num_connections")),
                    Not(HasSubstr("--threshold")), Not(HasSubstr("--json"))));
}

TEST_F(Flags, AJobOfOneShardMergesToo) {
  EXPECT_EQ(performance({"merge", save("only", {server_.url(), "--shard=0/1"})}).status, 0);
}

TEST_F(Flags, ShardsMergeOnlyIfTheySentAndCheckedTheSame) {
  const auto scenario = [&](const std::string& file, const std::string& path) {
    const std::string text = R"({"format": 1, "steps": [{"name": "a", "path": ")" + path + "\"}]}";
    return Arguments{server_.url(), "--scenario=" + files_.write(file, text)};
  };
  EXPECT_THAT(merge(scenario("a", "/"), scenario("b", "/")).out, HasSubstr("4 valid"));
  const std::string echo = server_.url("/echo");
  for (const Outcome& refusal : {merge(scenario("a", "/"), scenario("b", "/bytes/1")),
                                 merge({echo, "--body=a"}, {echo, "--body=b"})}) {
    EXPECT_EQ(refusal.status, 2);
    EXPECT_THAT(refusal.err, HasSubstr("different content"));
  }
}

TEST_F(Flags, HiddenValuesAreToldApartAndOthersAreShown) {
  const Arguments first{server_.url("/?keyword=shoes&author=ann&token=alpha")};
  const Arguments second{server_.url("/?keyword=shoes&author=ann&token=bravo")};
  EXPECT_THAT(read_file(save("a", first)), HasSubstr("?keyword=shoes&author=ann&token=***"));
  EXPECT_THAT(performance({"compare", files_.path("a"), save("b", second)}).out,
              AllOf(HasSubstr("The settings differ: hidden_digest"), Not(HasSubstr("bravo"))));
  EXPECT_THAT(performance({"compare", files_.path("a"), save("b", first)}).out,
              Not(HasSubstr("settings differ")));
  const Outcome merged = merge(first, second);
  EXPECT_THAT(merged.out, HasSubstr("a hidden value"));
  EXPECT_EQ(study({"--repeat=2", "-MGET", "--body=token=alpha", "-HCookie: alpha"}).status, 0);
  ASSERT_TRUE(std::filesystem::remove(files_.path("study/run-002.json")));
  EXPECT_THAT(study({"--repeat=2", "-MGET", "--body=token=bravo", "-HCookie: alpha"}).err,
              HasSubstr("a hidden value has changed"));
  EXPECT_THAT(study({"--repeat=2", "-MGET", "--body=token=alpha", "-HCookie: renewed"}).err,
              HasSubstr("Resuming"));
}

TEST(FindMaxRate, ADeepQueueInTheServerIsNoCapacity) {
  // Each response waits for a turn, and turns are 5 ms apart: 200 a second, with room for all to wait.
  std::mutex mutex;
  auto free_at = std::chrono::steady_clock::now();
  const ScriptedServer server([&](RawSocket& socket) {
    while (!socket.read_message().header.empty()) {
      std::unique_lock lock(mutex);
      const auto turn = free_at = std::max(free_at, std::chrono::steady_clock::now()) + 5ms;
      lock.unlock();
      std::this_thread::sleep_until(turn);
      socket.send("HTTP/1.1 204 No Content\r\n\r\n");
    }
  });
  const LoadRun run = load({server.url(), "--find_max_rate", "-R140", "-c200", "-d1s", "--threshold=p99<1s"});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_LE(run["/config/max_rate"], 220) << run;
}

}  // namespace
}  // namespace hello::e2e
