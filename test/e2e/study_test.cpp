#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Study : public testing::Test {
 protected:
  Arguments command(const Arguments& flags) const {
    return Arguments{performance_program(), "study", "--out=" + out} + flags;
  }
  Outcome study(const Arguments& flags) const { return run(command(flags)); }

  /// A column of results.csv, which must come before any quoted cell.
  std::vector<std::string> column(const std::string& name) const {
    const std::string csv = read_file(out + "/results.csv");
    const auto rows = split(csv, '\n');
    const auto heading = split(rows.at(0), ',');
    std::vector<std::string> cells;
    for (std::size_t i = 1; i < rows.size(); ++i) {
      cells.emplace_back(split(rows[i], ',').at(std::ranges::find(heading, name) - heading.begin()));
    }
    return cells;
  }

  double number(const std::string& name, std::size_t row = 0) const {
    return std::stod(column(name).at(row));
  }

  /// How many processes have `text` in one of these parts of their folder in /proc.
  static int processes_with(const std::string& text, const Arguments& parts) {
    int count = 0;
    for (const auto& entry : fs::directory_iterator("/proc")) {
      count += std::ranges::any_of(parts,
                                   [&](const std::string& part) {
                                     std::string content;
                                     std::getline(std::ifstream(entry.path() / part), content, '\xff');
                                     return content.find(text) != std::string::npos;
                                   })
                   ? 1
                   : 0;
    }
    return count;
  }

  /// The processes that were told of this test's folder.
  int processes() const { return processes_with(files.path(), {"cmdline", "environ"}); }

  void expect_a_kill_to_leave_nothing(const Arguments& flags) {
    // The second server has left the shell's session, as a daemon does.
    const std::string hello = hello_program() + " --address={address} --port_file=" + files.path("port");
    Process running(command(flags + Arguments{"-d60", "--server=two=setsid " + hello + "2 --port=0 & " +
                                                          hello + " --port={port}"}));
    ASSERT_TRUE(eventually([&] { return fs::exists(files.path("port")) && fs::exists(files.path("port2")); }))
        << running.err();
    EXPECT_GE(processes(), 4);
    running.signal(SIGKILL);
    running.wait();
    EXPECT_TRUE(eventually([&] { return processes() == 0; }));
  }

  TempFolder files;
  std::string out = files.path("it's out");
};

TEST_F(Study, RunsTheGridAgainstItsOwnHelloOverTls) {
  const std::string flags =
      files.write("study.flags", "\xef\xbb\xbf# A comment\r\n--tls\r\n--vary=payload_size=10,1KiB\r\n");
  const Outcome outcome =
      study({"--flagfile=" + flags, "-n20", "-c2", "--vary=server.echo_request_lag=0,20", "--repeat=2"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("[8/8]"), HasSubstr(" left)")));
  EXPECT_THAT(column("payload_size"), ElementsAre("10", "10", "1KiB", "1KiB", "10", "10", "1KiB", "1KiB"));
  EXPECT_EQ(number("payload_sent_per_request", 2), 1024);
  EXPECT_GE(number("p50_ms", 1), 20);
  EXPECT_GT(number("server_memory_mib"), 1);
  EXPECT_EQ(column("bottleneck").at(1), "connections");
  const auto result = nlohmann::json::parse(read_file(out + "/run-002-10-20.json"));
  EXPECT_EQ(result["connections"]["tls_version"], "TLSv1.3");
  EXPECT_THAT(read_file(out + "/charts/request_rate.svg"), HasSubstr("payload_size"));
  EXPECT_FALSE(fs::exists(out + "/.scratch"));
  EXPECT_EQ(processes(), 0);

  const Outcome redrawn = run({performance_program(), "report", out, "--html=-"});
  EXPECT_EQ(redrawn.out, read_file(out + "/report.html"));
  EXPECT_THAT(redrawn.out, AllOf(HasSubstr("performance study --"), HasSubstr("usable cores")));
  const Outcome compared = run({performance_program(), "compare", out, out, "--max_regression=0"});
  EXPECT_EQ(compared.status, 4) << compared;
}

TEST_F(Study, MarksAFailedRunGoesOnAndTriesItAgain) {
  const std::string hello = hello_program() + " --port={port} --tls_cert={cert} --tls_key='{key}'";
  const Arguments flags{"-n10", "--tls", "--server=late=cat " + files.path("ready") + " && exec " + hello,
                        "--server=wrong=" + hello + " --fault=corrupt:1", "--server=good=" + hello};
  const Outcome first = study(flags);
  EXPECT_EQ(first.status, 1);
  EXPECT_THAT(column("status"), ElementsAre("failed", "failed", "passed")) << first;
  EXPECT_THAT(read_file(out + "/report.html"), AllOf(HasSubstr("No such file"), HasSubstr("body_mismatch")));

  const std::string kept = read_file(out + "/run-003-good.json");
  files.write("ready", "");
  const Outcome different = study(flags + Arguments{"-n11"});
  EXPECT_EQ(different.status, 2);
  EXPECT_THAT(different.err, HasSubstr("different study"));
  EXPECT_THAT(study(flags).err, HasSubstr("2 of 3 runs are done"));
  EXPECT_THAT(column("status"), ElementsAre("passed", "failed", "passed"));
  EXPECT_EQ(read_file(out + "/run-003-good.json"), kept);
}

TEST_F(Study, AFinishedOneIsRefusedAndKept) {
  ASSERT_EQ(study({"-n5"}).status, 0);
  const std::string kept = read_file(out + "/run-001.json");
  for (const char* count : {"-n5", "-n6"}) {
    const Outcome again = study({count});
    EXPECT_EQ(again.status, 2);
    EXPECT_EQ(again.out, "");
    EXPECT_THAT(again.err, HasSubstr("holds a finished study"));
  }
  EXPECT_EQ(read_file(out + "/run-001.json"), kept);
}

TEST_F(Study, ResumesOnlyWhileEveryFileThatWasReadIsUnchanged) {
  const std::pair<std::string, std::string> inputs[] = {
      {"module.lua", "return 1"},
      {"chunk.lua", "return 2"},
      {"data.txt", "3"},
      {"stubs.json", R"({"request": {"url": "/a"}, "response": {"status": 200}})"}};
  for (const auto& [name, content] : inputs) files.write(name, content);
  files.write(
      "script.lua",
      "wrk.path = '/bytes/' .. require('module') .. dofile('chunk.lua') .. io.open('data.txt'):read()\n"
      "io.open('log.txt', 'a'):write('ran') os.getenv('SHOP_REGION')");
  const Arguments study_here =
      Arguments{"env", "--chdir=" + files.path()} +
      command({"-n5", "--script=script.lua", "--vary=server.stubs=stubs.json", "--repeat=2"});
  const Outcome first = run(study_here);
  ASSERT_EQ(first.status, 0) << first;
  EXPECT_EQ(fs::status(out + "/.inputs").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  ASSERT_TRUE(fs::remove(out + "/run-002-stubs_json.json"));
  for (const auto& [name, content] : inputs) {
    files.write(name, content + " ");
    const Outcome refused = run(study_here);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(name + "' has changed"));
    files.write(name, content);
  }
  EXPECT_THAT(run(Arguments{"env", "SHOP_REGION=north"} + study_here).err,
              HasSubstr("'$SHOP_REGION' has changed"));
  const Outcome resumed = run(study_here);
  EXPECT_EQ(resumed.status, 0) << resumed;
  EXPECT_THAT(resumed.err, HasSubstr("1 of 2 runs are done"));
}

TEST_F(Study, PutsNoSecretOfItsFlagFileIntoAProcessArgument) {
  const std::string secret = "s3cret" + fs::path(files.path()).filename().string();
  for (const std::string& server :
       {"--vary=server.path_prefix=/" + secret,
        "--server=mine=TOKEN=" + secret + " " + hello_program() + " --port={port}"}) {
    Process running(command(
        {"--rate=10", "-d60",
         "--flagfile=" + files.write("flags", std::string(server).append("\n--user=ann:").append(secret))}));
    ASSERT_TRUE(eventually([&] { return processes_with("--user=ann:" + secret, {"environ"}) == 1; }))
        << running.err();
    EXPECT_EQ(processes_with(secret, {"cmdline"}), 0);
    running.signal(SIGINT);
    EXPECT_EQ(running.wait().status, 130);
  }
}

TEST_F(Study, ARunWithoutAResultStillFailsUnderANewThreshold) {
  ASSERT_EQ(
      study({"-n10", "--server=broken=false {port}", "--server=good=" + hello_program() + " --port={port}"})
          .status,
      1);
  const Arguments judge{performance_program(), "report", "--threshold=p99<1m", out};
  const Outcome alone = run(judge);
  EXPECT_EQ(alone.status, 1);
  EXPECT_THAT(alone.out,
              AllOf(HasSubstr("FAILED: 1 of 2 runs"), HasSubstr("server=broken: the server ended")));

  const std::string other = files.path("other");
  ASSERT_EQ(
      run({performance_program(), "study", "--out=" + other, "-n10", "--vary=num_connections=2"}).status, 0);
  const Outcome together = run(judge + Arguments{other});
  EXPECT_EQ(together.status, 1);
  EXPECT_THAT(together.out, HasSubstr("FAILED: 1 of 3 runs"));
}

TEST_F(Study, AnInterruptedOneReportsWhatItHas) {
  Process running(command({"--vary=duration=0.1,100", "--rate=50"}));
  ASSERT_TRUE(eventually([&] { return running.err().find("[2/2]") != std::string::npos; }));
  running.signal(SIGINT);
  const Outcome outcome = running.wait();
  EXPECT_EQ(outcome.status, 130);
  EXPECT_THAT(outcome.out, HasSubstr("UNFINISHED: 1 of 2"));
  EXPECT_THAT(column("duration"), ElementsAre("0.1"));
  const Outcome judged = run({performance_program(), "report", "--threshold=p99<1m", out});
  EXPECT_EQ(judged.status, 1);
  EXPECT_THAT(judged.out, HasSubstr("UNFINISHED: 1 of 2"));
  EXPECT_EQ(processes(), 0);
}

TEST_F(Study, AnInterruptedRunCleansUp) {
  const HelloServer server;
  const std::string journey = files.write("journey.lua", R"(return {
      round = function(user) user:send{path = "/?lag=20"} end,
      after = function(user) user:send{path = "/status/404", expect = {status = 404}} end})");
  Process running(command({server.url(), "--scenario=" + journey, "-c1", "-d60s"}));
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") > 2; })) << running.err();
  running.signal(SIGINT);
  EXPECT_EQ(running.wait().status, 130);
  EXPECT_EQ(server.metric("hello_responses_total{class=\"4xx\"}"), 1);
}

TEST_F(Study, LoadsTheUrlOfEachGroup) {
  const HelloServer server;
  const Outcome outcome = study({"-d0.5s", "--group=a", "-R10", "--url=" + server.url("/bytes/5"),
                                 "--group=b", "-R20", "--url=" + server.url("/bytes/6")});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(server.metric("hello_requests_total"), 15);
}

TEST_F(Study, LoadsAUrlAndSavesNoSecret) {
  const HelloServer server;
  const Outcome outcome =
      study({server.url("/bytes/5"), "-n7", "--user=ann:hunter2", "--vary=header=Cookie: hunter2,X-A: b"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(column("valid"), ElementsAre("7", "7"));
  EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("hunter2")));
  for (const auto& entry : fs::recursive_directory_iterator(out)) {
    if (entry.is_directory()) continue;
    EXPECT_THAT(entry.path().string() + read_file(entry.path()), Not(HasSubstr("hunter2")));
  }
}

TEST_F(Study, RefusesMistakesBeforeAnyRun) {
  const std::pair<Arguments, std::string> cases[] = {
      {{"--vary=num_conections=1,2"}, "did you mean"},
      {{"--vary=payload_size=1,big"}, "--payload_size"},
      {{"--vary=server.lagg=1"}, "lagg"},
      {{"--vary=out=a,b"}, "--vary"},
      {{"--vary=tls=true,flase"}, "'flase' is not true or false"},
      {{"--bandwidth=1mbit", "--vary=link_queue=1ms,50"}, "write 50ms or 50s"},
      {{"--repeat=0"}, "--repeat"},
      {{"--bandwidth=1mbit", "http://127.0.0.1:1/"}, "--bandwidth"},
      {{"--group=a", "--url=http://127.0.0.1:1/", "--group=b"}, "'a' has a URL and 'b' has none"},
      {{"--bandwidth=10mbps"}, "two readings"},
  };
  for (const auto& [flags, words] : cases) {
    const Outcome outcome = study(flags);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_FALSE(fs::exists(out));
  }
}

TEST_F(Study, FindsTheHelloInstalledWithItAndNoOther) {
  fs::create_directories(files.path("bin"));
  fs::copy(performance_program(), files.path("bin/performance"));
  fs::permissions(files.write("bin/hello", "#!/bin/sh\necho 'hello (GNU Hello) 2.10'\n"),
                  fs::perms::owner_all);
  const Arguments installed{files.path("bin/performance"), "study", "-n5", "--out=" + out};
  EXPECT_EQ(run(installed).status, 3);
  fs::copy(hello_program(), files.path("bin/hello"), fs::copy_options::overwrite_existing);
  EXPECT_EQ(run(installed).status, 0);
}

TEST_F(Study, AKillLeavesNoServer) {
  expect_a_kill_to_leave_nothing({"--rate=10"});
}

class ShapedStudy : public Study {
 protected:
  void SetUp() override {
    REQUIRE_PROGRAM("tc");
    if (run({"unshare", "--user", "--net", "true"}).status != 0)
      GTEST_SKIP() << "user namespaces are not allowed";
  }
};

TEST_F(ShapedStudy, FillsTheLinkWithoutRootAndLeavesTheHostAlone) {
  const std::string interfaces = run({find_program("ip"), "-brief", "link"}).out;
  // Whoever runs the test, the study is an ordinary user with no capabilities.
  const Arguments as_user{"unshare", "--map-user=1000", "--map-group=1000"};
  const Outcome outcome =
      run(as_user + command({"--bandwidth=2mbit", "--workload=ack", "--tls", "-c8", "-d3", "--warmup=1"}));
  ASSERT_EQ(outcome.status, 0) << outcome;
  // The upper bound is the kernel's promise. The lower leaves room for a busy machine.
  EXPECT_THAT(number("link_mbps"), AllOf(testing::Gt(1.5), testing::Lt(2.04)));
  EXPECT_LT(number("payload_sent_mbps"), number("link_mbps"));
  EXPECT_LT(number("link_received_mbps"), number("link_mbps") / 2);
  EXPECT_EQ(column("bottleneck").at(0) == "link", number("link_utilisation") >= 0.95);
  EXPECT_EQ(run({find_program("ip"), "-brief", "link"}).out, interfaces);
}

TEST_F(ShapedStudy, ShapesTheWayBackToo) {
  const Outcome outcome = study({"--bandwidth=2mbit", "/bytes/5000", "-c4", "-d2", "--warmup=0.5"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(number("link_received_mbps"), AllOf(testing::Gt(1.5), testing::Lt(2.04)));
}

TEST_F(ShapedStudy, AFullQueueBreaksNoConnection) {
  const Outcome outcome = study({"--bandwidth=1mbit", "--workload=ack", "--payload_size=3000", "-c20", "-d10",
                                 "--warmup=0", "--timeout=2m"});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST_F(ShapedStudy, TheExamplesRun) {
  // The file's own sweep is for measuring. Its first values are enough to show that it still works.
  for (const std::string name : {"encodings", "connections", "payloads"}) {
    const std::string folder = source_path("docs/examples/studies/");
    const std::string text = read_file(folder + name + ".flags");
    std::string shortened;
    for (const std::string_view line : split(text, '\n')) {
      const bool is_long_list = std::ranges::count(line, ',') > 2;
      shortened.append(is_long_list ? line.substr(0, line.find(',')) : line).append("\n");
    }
    out = files.path(name);
    const Outcome outcome = run(Arguments{"env", "--chdir=" + folder} +
                                command({"--flagfile=" + files.write("flags", shortened), "-c2", "-n4",
                                         "-d1m", "--warmup=0", "--repeat=1"}));
    EXPECT_EQ(outcome.status, 0) << outcome;
  }
}

TEST_F(ShapedStudy, SaysSoWhereNamespacesAreNotAllowed) {
  // A user with no mapping in its own namespace may not make another.
  const Outcome outcome = run(Arguments{"unshare", "--user"} + command({"--bandwidth=1mbit"}));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("allow user namespaces"));
}

TEST_F(ShapedStudy, AKillLeavesNoServer) {
  expect_a_kill_to_leave_nothing({"--bandwidth=1mbit"});
}

}  // namespace
}  // namespace hello::e2e
