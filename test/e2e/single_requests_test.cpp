// From a bad figure to the request behind it.

#include <fcntl.h>
#include <sys/stat.h>

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/journeys.hpp"
#include "support/nginx.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::vector<json> lines_of_log(const std::string& path) {
  const std::string text = read_file(path);
  std::vector<json> lines;
  for (const std::string_view line : split(trim(text), '\n')) lines.push_back(json::parse(line));
  return lines;
}

std::string reply_with(const std::string& fields) {
  return "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n" + fields + "\r\n\r\n";
}

class SingleRequests : public OverProtocols {
 protected:
  TempFolder files_;
  const std::string log_ = files_.path("requests.jsonl");
};
RUN_OVER_ALL_PROTOCOLS(SingleRequests);

TEST_P(SingleRequests, TheLogHasTheTraceIdsThatNginxSaw) {
  REQUIRE_PROGRAM("nginx");
  Nginx nginx(GetParam(), "location / { add_header X-Seen $http_traceparent; return 200; }");
  const std::string round = "print(user:send{path = '/'}.headers['X-Seen'])";
  const LoadRun run = load(nginx.url_flags("/"), {round_flag(files_, round), "-n200", "-c4", "-t2",
                                                  "--trace=50%", "--nokeep_alive", "--request_log=" + log_});
  ASSERT_EQ(run.status, 0) << run;
  std::set<std::string> ids;
  for (const json& line : lines_of_log(log_)) {
    ids.insert(line["id"]);
    EXPECT_THAT(run.out, ContainsRegex("00-" + line["id"].get<std::string>() + "-[0-9a-f]{16}-0[01]"));
    double sum = 0;
    for (const json& part : line["timings"]) sum += part.get<double>();
    EXPECT_NEAR(sum, line["ms"], 1e-6);
    EXPECT_TRUE(GetParam().tls || line["timings"]["tls"] == 0) << line;
  }
  EXPECT_EQ(ids.size(), 200);
  EXPECT_THAT(run.out, AllOf(HasSubstr("-00\n"), HasSubstr("-01\n")));
  EXPECT_EQ(
      std::ranges::any_of(lines_of_log(log_), [](const json& line) { return line["timings"]["tls"] > 0; }),
      GetParam().tls);
}

TEST_P(SingleRequests, AMissedLimitNamesTheSlowUrlWithoutItsSecret) {
  const HelloServer server({}, GetParam());
  std::string targets = "GET " + server.url("/?lag=1200&token=s3cr3tvalue") + "\n";
  for (int i = 0; i < 59; ++i) targets += "GET " + server.url("/?page=" + std::to_string(i)) + "\n";
  const LoadRun run = load(server.url_flags("/"),
                           {"--targets=" + files_.write("urls", targets), "-n600", "--threshold=max<1s",
                            "--request_log=" + log_, "--request_log_over=1s", "--title=Release <4>",
                            "--html=" + files_.path("page"), "--markdown=" + files_.path("md")});
  EXPECT_EQ(run.result["slowest"][0]["url"], server.url("/?lag=1200&token=***"));
  EXPECT_EQ(run.result["verdict"]["diagnoses"][0]["code"], "slow_place");
  EXPECT_THAT(run.out, AllOf(testing::StartsWith("Release <4>\n"), HasSubstr("Slow request")));
  EXPECT_EQ(lines_of_log(log_).size(), 10);
  for (const std::string& report : {run.out, run.result.dump(), read_file(log_),
                                    read_file(files_.path("page")), read_file(files_.path("md"))})
    EXPECT_THAT(report, AllOf(HasSubstr("lag=1200"), Not(HasSubstr("s3cr3t"))));
  EXPECT_THAT(read_file(files_.path("page")),
              AllOf(HasSubstr("<h1>Release &#60;4&#62;"), HasSubstr("All of the requests take under 1.00 s"),
                    HasSubstr("limit of max")));
}

TEST_P(SingleRequests, HelloTellsItsLag) {
  const HelloServer server({"--echo_request_lag=7"}, GetParam());
  const LoadRun run =
      load(server.url_flags("/?server_timing"), {"-n20", "--threshold=server_timing.lag.p95<7.1ms"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/server_timing/lag/mean"], 7);
  EXPECT_THAT(load(server.url_flags("/?server_timing"), {"-n2", "--threshold=server_timing.lga.p95<1s"}).out,
              HasSubstr("did you mean 'server_timing.lag'"));
}

TEST(ServerTiming, IsReadAsBrowsersReadIt) {
  const ScriptedServer server(ScriptedServer::answering(reply_with(
      R"(Server-Timing: miss, Db;desc="a, b;dur=9\"";dur=1.5, db ; DUR = "2", bad;dur=x, neg;dur=-1)"
      "\r\nserver-timing: cf-Edge;dur=4;dur=8\r\nX-Request-Id: \"id\"\\7")));
  const LoadRun run = load({server.url(), "-n3", "-c1"});
  EXPECT_EQ(run.result["server_timing"].size(), 2) << run.result["server_timing"];
  EXPECT_EQ(run["/server_timing/db/mean"], 3.5);
  EXPECT_EQ(run["/server_timing/cf_edge/mean"], 4);
  EXPECT_THAT(run.result["slowest"][0]["id"].get<std::string>(), testing::StartsWith("\"id\"\\"));
}

TEST(ServerTiming, OfARedirectCountsToo) {
  const HelloServer server;
  const std::string target = server.url("/?lag=2&server_timing");
  const ScriptedServer front(ScriptedServer::answering(
      "HTTP/1.1 302 Found\r\nContent-Length: 0\r\nServer-Timing: lag;dur=900\r\nLocation: " + target +
      "\r\n\r\n"));
  const LoadRun run = load({front.url(), "-n2", "-c1", "-L", "--allow_origin=" + server.url("")});
  EXPECT_EQ(run["/server_timing/lag/mean"], 902) << run;
  EXPECT_EQ(run.result["slowest"][0]["address"], "127.0.0.1:" + std::to_string(server.port()));
}

TEST_F(Journeys, ASecretThatComesBackAsTheIdStaysHidden) {
  const ScriptedServer server(ScriptedServer::answering(reply_with("X-Request-Id: 7-zq8zq8zq8")));
  const std::string round = "user:send{path = '/', headers = {Authorization = 'Bearer zq8zq8zq8'}}";
  EXPECT_EQ(load({server.url(), round_flag(files_, round), "-n1", "-c1"}).result["slowest"][0]["id"],
            "7-***");
}

TEST(OwnDelay, APauseInventsNoTimeout) {
  const HelloServer server({"--echo_request_lag=200"});
  Load running(server.url_flags("/") + Arguments{"-R20", "-d3s", "-T1500ms"});
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") > 10; }));
  running.process().signal(SIGSTOP);
  std::this_thread::sleep_for(1600ms);
  running.process().signal(SIGCONT);
  EXPECT_EQ(running.wait()["/errors/timeout"], 0);
}

TEST(ServerTiming, HasABoundOnItsNames) {
  std::string names = "Server-Timing: n;dur=1";
  for (int i = 0; i < 300; ++i) names += ", n" + std::to_string(i) + ";dur=1";
  const ScriptedServer server(ScriptedServer::answering(reply_with(names)));
  const LoadRun run = load({server.url(), "-n3", "-c1"});
  EXPECT_EQ(run.result["server_timing"].size(), 50);
  EXPECT_TRUE(run.warns("server_timing_names"));
}

TEST(RequestLog, ThatNobodyReadsHoldsNothingUpAndCountsWhatItLost) {
  const HelloServer server;
  const TempFolder files;
  ASSERT_EQ(::mkfifo(files.path("pipe").c_str(), 0600), 0);
  const Descriptor reader(::open(files.path("pipe").c_str(), O_RDONLY | O_NONBLOCK));
  const LoadRun run = load(server.url_flags("/"), {"-n3000", "--request_log=" + files.path("pipe")});
  EXPECT_EQ(run["/requests/valid"], 3000);
  std::string text(kMiB, '\0');
  text.resize(static_cast<std::size_t>(::read(reader.get(), text.data(), text.size())));
  const auto lost = static_cast<std::uint64_t>(3000 - std::ranges::count(text, '\n'));
  EXPECT_THAT(run.out, HasSubstr(format_count(lost) + " lines are missing from the request log"));
}

TEST(RequestLog, EndsWithAWholeLineOnAFullDiskAndReplacesOnlyALog) {
  const HelloServer server;
  const TempFolder files;
  const Arguments command{performance_program(), server.url(), "-n3000",
                          "--request_log=" + files.path("log")};
  const Outcome limited = run(Arguments{"prlimit", "--fsize=100000"} + command);
  EXPECT_THAT(limited.out,
              HasSubstr(format_count(3000 - lines_of_log(files.path("log")).size()) + " lines are missing"));
  EXPECT_EQ(run(command).status, 0);
  EXPECT_EQ(lines_of_log(files.path("log")).size(), 3000);
  files.write("log", "my notes");
  EXPECT_EQ(run(command).status, 2);
  EXPECT_EQ(read_file(files.path("log")), "my notes");
}

TEST(OverTime, TheServersCpuAndMemoryAreKeptForEachSecond) {
  HelloServer server;
  const LoadRun run =
      load(server.url_flags("/"), {"-d2", "-R500", "--server_pid=" + std::to_string(server.process().pid())});
  EXPECT_EQ(run["/intervals/1/asked"], 500);
  EXPECT_NEAR(run["/intervals/0/server_cores"] + run["/intervals/1/server_cores"], run["/server/cpu_seconds"],
              0.1);
  EXPECT_GT(run["/intervals/1/server_memory_bytes"], 1e6);
  EXPECT_TRUE(run.result["intervals"][1].contains("retransmission_rate"));
}

}  // namespace
}  // namespace hello::e2e
