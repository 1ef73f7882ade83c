// The live view, as a user sees it: in tmux, started from an interactive shell.

#include <fmt/format.h>

#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Shown = testing::Matcher<const std::string&>;

const Shown kNoView = Not(ContainsRegex("measuring [0-9]+ s( of 90 s)?  |Rate now|overall|p99 now|Open  "));
const Shown kPromptLast = ContainsRegex("\nready>\n*$");

std::size_t count_of(const std::string& text, const std::string& word) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos; at += word.size()) ++count;
  return count;
}

class LiveView : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_PROGRAM("tmux");
    tmux_.emplace(Arguments{"env", "-u", "NO_COLOR", "-u", "TMUX", "LC_ALL=C.UTF-8", "tmux", "-D", "-f",
                            "/dev/null", "-S", files_.path("socket")});
    ASSERT_TRUE(
        eventually([&] { return run({"tmux", "-N", "-S", files_.path("socket"), "start"}).status == 0; }));
    tmux({"new-session", "-d", "-x80", "-y24", "-c", files_.path(), "env", "PS1=ready> ", "HISTFILE=", "bash",
          "--norc"});
    ASSERT_TRUE(shows(HasSubstr("ready>")));
  }

  std::string tmux(const Arguments& command) {
    const Outcome outcome = run(Arguments{"tmux", "-u", "-N", "-S", files_.path("socket")} + command);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }

  std::string command(const std::string& flags) const {
    return fmt::format("{} -d90 -c2 --rate=20 {} {}", performance_program(), flags, server_.url("/echo"));
  }

  /// Through a file, so that the command takes one row.
  void enter(const std::string& line) {
    files_.write("go", line);
    tmux({"send-keys", ". ./go", "Enter"});
  }
  void press(const std::string& key) { tmux({"send-keys", key}); }

  /// Waits until the screen matches. With `-S-` that includes what has scrolled out of sight.
  testing::AssertionResult shows(const Shown& expected, const std::string& options = "-p") {
    if (eventually([&] { return expected.Matches(screen_ = tmux({"capture-pane", options})); }))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the screen is:\n" << screen_;
  }

  void expect_clean_end(const std::string& last_words = "Request time") {
    ASSERT_TRUE(shows(AllOf(HasSubstr(last_words), kPromptLast), "-pS-"));
    EXPECT_THAT(screen_, kNoView);
    EXPECT_EQ(tmux({"display", "-p", "#{cursor_flag} #{wrap_flag} #{alternate_on}"}), "1 1 0\n");
  }

  TempFolder files_;
  HelloServer server_;
  std::optional<Process> tmux_;
  std::string screen_;
};

TEST_F(LiveView, ShowsAScenarioInPlaceAndIsGoneAfterCtrlC) {
  files_.write("s.json", R"({"format": 1, "steps": [{"name": "fine", "path": "/echo", "body": "a"},
    {"name": "odd", "path": "/echo", "body": "\u001b[2J\u001b]2;owned\u0007", "expect": {"body_contains": "z"}}]})");
  enter(fmt::format("{} -d90 --num_users=3 --rate=20 --scenario=s.json {}", performance_program(),
                    server_.url()));
  ASSERT_TRUE(
      shows(AllOf(ContainsRegex("measuring [0-9]+ s of 90 s +(█)+(░)+ +[0-9]+%\nRequests +[0-9]+ valid"),
                  ContainsRegex("\nUsers +3 on"), ContainsRegex("\nRate now +[0-9.]+/s"),
                  ContainsRegex("\np50 now +[0-9.]+ m?s"), ContainsRegex("\np99 now +[0-9.]+ m?s"),
                  ContainsRegex("\nfine +[1-9][0-9]* +0 "), ContainsRegex("\nodd +0 +[1-9]"),
                  ContainsRegex("\nFailure +body_mismatch in odd"), HasSubstr("\\x1b[2J")),
            "-pS-"));
  EXPECT_THAT(screen_, testing::StartsWith("ready> . ./go\n"));
  EXPECT_EQ(count_of(screen_, "\n"), 24U) << "nothing has scrolled away:\n" << screen_;
  EXPECT_THAT(tmux({"display", "-p", "#{pane_title}"}), Not(HasSubstr("owned")));
  EXPECT_TRUE(shows(HasSubstr("\x1b[31m"), "-pe"));
  tmux({"send-keys", "C-c", "C-c"});
  expect_clean_end();
}

TEST_F(LiveView, TheReportsTablesFitTheTerminal) {
  enter(fmt::format("{} -n1000 -c2 {}", performance_program(), server_.url()));
  expect_clean_end();
  EXPECT_THAT(screen_, ContainsRegex("\n +mean [^\n]* p50 [^\n]* p99 +p99.9 +max\nRequest time "));
}

TEST_F(LiveView, FollowsAResizeAndNoColor) {
  enter("NO_COLOR=1 " + command(""));
  ASSERT_TRUE(shows(ContainsRegex("Rate now +[0-9.]+/s")));
  EXPECT_THAT(tmux({"capture-pane", "-pe"}), Not(HasSubstr("\x1b")));
  for (const auto& [columns, rows] : {std::pair(120, 40), {80, 24}, {60, 16}}) {
    tmux({"resize-window", "-x", std::to_string(columns), "-y", std::to_string(rows)});
    ASSERT_TRUE(shows(ContainsRegex(fmt::format("\n {{21}}(─){{{}}}┘", columns - 33)))) << columns;
    EXPECT_EQ(count_of(screen_, "Rate now"), 1U) << screen_;
    EXPECT_EQ(count_of(screen_, "Requests"), 1U) << screen_;
  }
  tmux({"resize-window", "-x45", "-y24"});
  EXPECT_TRUE(
      shows(AllOf(ContainsRegex("measuring [0-9]+ s [0-9]+%  [0-9]+ valid"), Not(HasSubstr("Rate now")))));
}

TEST_F(LiveView, IsGoneWhileSuspendedOrInTheBackground) {
  enter(command(""));
  ASSERT_TRUE(shows(HasSubstr("Rate now")));
  press("C-z");
  expect_clean_end("Stopped");
  enter("bg; sleep 1; echo slept");
  expect_clean_end("slept");
  enter("fg");
  ASSERT_TRUE(shows(HasSubstr("Rate now")));
  press("C-c");
  expect_clean_end();
}

TEST_F(LiveView, LetsAScriptPrintAboveIt) {
  if (build_setting("HELLO_WITH_LUA") != "ON") GTEST_SKIP() << "built without LuaJIT";
  files_.write("s.lua",
               "n = 0 function response() n = n + 1 if n <= 30 then print('a' .. n) print('b') end end");
  enter(command("-t1 -s s.lua"));
  std::string printed;
  for (int n = 1; n <= 30; ++n) printed += fmt::format("a{}\nb\n", n);
  ASSERT_TRUE(shows(AllOf(HasSubstr(printed), HasSubstr("Rate now")), "-pS-"));
  press("C-c");
  expect_clean_end(printed);
}

TEST_F(LiveView, IsGoneWhenAStuckScriptEndsTheProcess) {
  if (build_setting("HELLO_WITH_LUA") != "ON") GTEST_SKIP() << "built without LuaJIT";
  files_.write(
      "s.lua",
      "local ffi = require 'ffi' ffi.cdef 'int sleep(int);' function response() ffi.C.sleep(90) end");
  enter(command("-s s.lua"));
  ASSERT_TRUE(shows(ContainsRegex("measuring [1-9]")));
  press("C-c");
  expect_clean_end("was still running");
}

TEST_F(LiveView, OnlyOneOfTwoShardsDraws) {
  enter(fmt::format("({} >0.txt & {} >1.txt & trap 'kill $(jobs -p); wait' INT; wait); echo over",
                    command("--shard=0/2"), command("--shard=1/2")));
  ASSERT_TRUE(shows(AllOf(HasSubstr("Rate now"), ContainsRegex("shard ./2"))));
  const std::string first = screen_.substr(screen_.find("shard "), 9);
  ASSERT_TRUE(shows(ContainsRegex("measuring ([2-9]|[0-9][0-9]) s")));
  EXPECT_THAT(screen_, HasSubstr(first));
  press("C-c");
  expect_clean_end("ready>");
}

TEST_F(LiveView, NamesEachRunOfASearchBelowItsTable) {
  enter(fmt::format("{} --find_max_rate -d1 --rate=10 --threshold='p99<60s' {}", performance_program(),
                    server_.url("/echo")));
  ASSERT_TRUE(shows(ContainsRegex("asked/s.*search run [2-9] at [0-9.]+/s.*Rate now"), "-pS-"));
  press("C-c");
  expect_clean_end("asked/s");
}

TEST(LiveLog, HasAPlainLineEveryTenSecondsUnlessOnlyWarningsAreWanted) {
  const HelloServer server;
  const Arguments command{performance_program(), "-d90", "-c1", "--rate=10", server.url("/echo")};
  Process quiet(command + Arguments{"--minloglevel=1"});
  Process logging(command);
  ASSERT_TRUE(eventually([&] { return logging.err().ends_with("\n"); }));
  EXPECT_THAT(logging.err(),
              testing::MatchesRegex("measuring [0-9]+ s of 90 s \\([0-9]+%\\): [0-9]+ valid, 0 failed, "
                                    "[0-9.]+/s, p50 [0-9.]+ m?s, p99 [0-9.]+ m?s\n"));
  quiet.signal(SIGINT);
  EXPECT_EQ(quiet.wait().err, "");
}

}  // namespace
}  // namespace hello::e2e
