// Standard output and error that are closed, or that nobody reads.

#include <fcntl.h>
#include <termios.h>

#include <filesystem>

#include "base/descriptor.hpp"
#include "base/files.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

/// Runs the command after it with a shell's redirections.
Arguments redirected(const std::string& redirections) {
  return {"env", "TERM=xterm", "sh", "-c", "exec \"$@\" " + redirections, "sh"};
}

/// The parameter says whether the output is a stopped terminal, or else a full pipe.
class BlockedOutput : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) {
      reader_ = Descriptor(::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
      ASSERT_EQ(::unlockpt(reader_.get()), 0);
      path_ = ::ptsname(reader_.get());
      terminal_ = Descriptor(::open(path_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
      ASSERT_EQ(::tcflow(terminal_.get(), TCOOFF), 0);
    } else {
      ASSERT_EQ(run({"mkfifo", path_}).status, 0);
      reader_ = Descriptor(::open(path_.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
      while (::write(reader_.get(), "x", 1) == 1) continue;
    }
  }

  Process start(const Arguments& flags) const {
    return Process(redirected(">" + path_ + " 2>&1") +
                   Arguments{performance_program(), server_.url(), "-c1", "--json=" + json_} + flags);
  }

  nlohmann::json saved_result() const {
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(json_); }));
    return nlohmann::json::parse(read_file(json_));
  }

  bool reads_at_last(const std::string& expected) const {
    if (terminal_) ::tcflow(terminal_.get(), TCOON);
    std::string text;
    return eventually([&] {
      char block[4096];
      for (ssize_t size = 0; (size = ::read(reader_.get(), block, sizeof block)) > 0;)
        text.append(block, size);
      return text.find(expected) != std::string::npos;
    });
  }

  TempFolder files_;
  HelloServer server_;
  const std::string json_ = files_.path("result.json");
  std::string path_ = files_.path("pipe");
  Descriptor reader_;
  Descriptor terminal_;
};

TEST_P(BlockedOutput, HoldsUpNeitherTheFilesNorASignal) {
  Process process = start({"--rate=20", "-n20", "--metrics_port=0"});
  EXPECT_EQ(saved_result()["requests"]["valid"], 20);
  process.signal(SIGTERM);
  EXPECT_EQ(process.wait(20s).status, 143);
}

TEST_P(BlockedOutput, DoesNotKeepASignalFromEndingASearchWithItsResult) {
  Process process = start({"--find_max_rate", "--rate=20", "-d1s", "--threshold=p99<10s"});
  // Each step prints a row, and the third begins with the 61st request.
  ASSERT_TRUE(eventually([&] { return server_.metric("hello_requests_total") > 60; }));
  process.signal(SIGINT);
  EXPECT_EQ(process.wait(20s).status, 130);
  EXPECT_TRUE(saved_result().contains("requests"));
}

TEST_P(BlockedOutput, HoldsUpNoScriptAndLosesNothingOnceItIsRead) {
  if (build_setting("HELLO_WITH_LUA") != "ON") GTEST_SKIP() << "built without LuaJIT";
  Process process = start({"-n50", "-s", files_.write("s.lua", R"(
    function response() print(("y"):rep(5000)) io.stderr:write("z\n") end
    function done() print("the last word") end)")});
  EXPECT_EQ(saved_result()["requests"]["valid"], 50);
  EXPECT_TRUE(reads_at_last("the last word"));
  EXPECT_EQ(process.wait(20s).status, 0);
}

INSTANTIATE_TEST_SUITE_P(, BlockedOutput, testing::Bool(),
                         [](const auto& test) { return test.param ? "terminal" : "pipe"; });

TEST(ClosedOutput, ChangesNoVerdict) {
  const HelloServer server({}, kHttp1, redirected("<&- >&- 2>&-"));
  for (const std::string redirections : {">&-", "2>&-", "<&- >&- 2>&-", "2>/dev/full"}) {
    const LoadRun passed = Load({server.url(), "-n10", "--metrics_port=0"}, redirected(redirections)).wait();
    EXPECT_EQ(passed.status, 0) << redirections << passed;
    EXPECT_EQ(passed["/requests/valid"], 10);
    EXPECT_EQ(run(redirected(redirections) + Arguments{performance_program(), server.url(), "-nx"}).status,
              2);
  }
}

TEST(ClosedOutput, SendsAResultThatItsReaderLeftToStandardError) {
  const HelloServer server;
  // The first loop ends when `true` has gone.
  const Outcome outcome =
      run({"bash", "-o", "pipefail", "-c", R"({ trap '' PIPE; while echo; do :; done; "$@"; } | true)",
           "bash", performance_program(), server.url(), "-n10", "--json=-"});
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("\"requests\""), HasSubstr("Broken pipe")));
}

TEST(ClosedOutput, TakesNoNotification) {
  const HelloServer server({"--sink=stdout"}, kHttp1, redirected(">&-"));
  const LoadRun refused = load({server.url(), "--workload=publish", "-n1", "-c1"});
  EXPECT_EQ(refused["/requests/valid"], 0);
  EXPECT_THAT(refused.out, HasSubstr("503"));
}

}  // namespace
}  // namespace hello::e2e
