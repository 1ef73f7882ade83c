// Several kinds of user in one run.

#include "base/files.hpp"
#include "support/journeys.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Groups : public Journeys {
 protected:
  static Outcome performance(const Arguments& arguments) {
    return run(Arguments{performance_program()} + arguments);
  }

  /// 100 quick requests, and in the second half 10 slow ones.
  Arguments job(const std::string& of_run = "", const std::string& of_admins = "") {
    const std::string steps =
        files_.write("admin.json", R"({"format": 1, "steps": [{"name": "report", "path": "/?lag=60"}]})");
    return {"--flagfile=" +
                files_.write("site.flags",
                             "--duration=2s\n" + of_run +
                                 "\n--group=shoppers\n  --rate=50\n--group=admins\n  --scenario=" + steps +
                                 "\n  -c1\n  --rate=10\n  --start_after=1s\n" + of_admins),
            server_.url("/")};
  }
};

TEST_F(Groups, ShareOneClockAndOneReport) {
  const LoadRun run = load(job(), {"--html=" + files_.path("page"), "--junit=" + files_.path("junit"),
                                   "--csv=" + files_.path("csv"), "-t2"});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/requests/valid"], 110);
  EXPECT_EQ(run["/seconds"], 2);
  EXPECT_EQ(run["/groups/0/requests/valid"], 100);
  EXPECT_EQ(run.result["groups"][1]["name"], "admins");
  EXPECT_EQ(run["/groups/1/seconds"], 1);
  EXPECT_GE(run["/groups/1/latency_ms/min"], 60);
  EXPECT_GT(run["/intervals/1/valid"], run["/intervals/0/valid"]);
  EXPECT_THAT(run.out, AllOf(HasSubstr("== Group shoppers"), HasSubstr("1.00 s into the run")));
  EXPECT_THAT(read_file(files_.path("page")), HasSubstr("admins: Steps"));
  EXPECT_THAT(read_file(files_.path("junit")), HasSubstr("admins/report"));
  EXPECT_THAT(read_file(files_.path("csv")), HasSubstr("admins.p99_ms"));
}

TEST_F(Groups, AThresholdJudgesWhereItStands) {
  EXPECT_EQ(load(job("--threshold=p50<55ms")).status, 0);
  EXPECT_THAT(load(job("", "--threshold=p50<55ms")).out, HasSubstr("FAILED: in admins, missed p50<55ms"));
  EXPECT_THAT(load(job("--threshold=*:p50<55ms")).out,
              HasSubstr("FAILED: in admins, missed report:p50<55ms"));
  EXPECT_THAT(load(job("--threshold=*:p50<1us")).out, HasSubstr("in shoppers, missed"));
  EXPECT_EQ(load(job("--threshold=*:p50<55ms", "--threshold=report:p50<9s")).status, 0);
  EXPECT_THAT(performance(job("--threshold=repot:p50<1s")).err, HasSubstr("its steps are 'report'"));
}

TEST_F(Groups, ABigGroupCannotHideASmallOnesFailure) {
  const LoadRun run = load({"-d1s", "--threshold=error_rate<20%", "--group=many", "-R200", server_.url("/"),
                            "--group=few", "-R5", "--url=" + server_.url("/status/500")});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("in few, no response was valid"));
}

TEST_F(Groups, AWarmUpAndACountGoWithALateGroup) {
  const LoadRun run = load({server_.url("/"), "--warmup=0.3s", "--group=counted", "-n20", "--group=late",
                            "-R20", "-d0.5s", "--start_after=0.3s", "--group=along", "-R10"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/groups/0/requests/valid"], 20);
  EXPECT_EQ(run["/groups/1/requests/valid"], 10);
  EXPECT_EQ(run["/groups/2/requests/valid"], 8);
}

TEST_F(Groups, ShardMergeAndCompareThoughOneGroupIsTooSmallForAllShards) {
  const std::string start = "--start_at=" + format_rfc3339(std::chrono::system_clock::now() + 2s);
  Load first(job() + Arguments{start, "--shard=0/2"});
  const LoadRun shards[] = {load(job(), {start, "--shard=1/2"}), first.wait()};
  const std::string merged = files_.path("all.json");
  const Outcome outcome =
      performance({"merge", "--json=" + merged, files_.write("1", shards[0].result.dump()),
                   files_.write("0", shards[1].result.dump())});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const json total = json::parse(read_file(merged));
  EXPECT_EQ(total["requests"]["valid"], 110);
  EXPECT_EQ(total["groups"][0]["requests"]["valid"], 100);
  EXPECT_EQ(total["groups"][1]["requests"]["valid"], 10);
  EXPECT_EQ(performance({"report", merged, "--threshold=report:p50<55ms"}).status, 1);
  EXPECT_THAT(performance({"compare", merged, merged}).out, HasSubstr("admins/report:p50"));
}

TEST_F(Groups, AStudyVariesOneGroup) {
  const Outcome study =
      performance({"study", "--out=" + files_.path("study"), "-d0.5s", "--vary=big-ones.rate=20,40",
                   "--group=big-ones", "-HAuthorization: Bearer hunter2-token", "--group=other", "-R10"});
  ASSERT_EQ(study.status, 0) << study;
  const std::string rows = performance({"report", files_.path("study"), "--csv=-"}).out;
  EXPECT_THAT(rows, AllOf(HasSubstr("big-ones.rate"), testing::ContainsRegex("\n20,[^\n]*,15,"),
                          testing::ContainsRegex("\n40,[^\n]*,25,")));
  EXPECT_THAT(run({"grep", "-r", "hunter2", files_.path("study")}).out, Not(HasSubstr("hunter2")));
}

TEST_F(Groups, AReplayGoesWithLimitsOnTheTotalAndOnAnotherGroupsStep) {
  const std::string log =
      files_.write("access.log", R"([01/Jan/2030:12:00:00 +0000] "GET /get HTTP/1.1" 200)");
  const LoadRun run = load(job("--threshold=p99<1m,report:p50<1m", "--group=past\n--replay=" + log));
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/groups/2/requests/valid"], 1);
}

TEST_F(Groups, ASearchChangesOneGroupWhileTheOthersStay) {
  const LoadRun run = load({server_.url("/?lag=50"), "-d0.6s", "--group=steady", "-R10", "--group=searched",
                            "-c1", "-R15", "--find_max_rate"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/groups/0/requests/valid"], 6);
  EXPECT_EQ(run["/groups/1/config/rate"], run["/config/max_rate"]);
  EXPECT_LT(run["/config/max_rate"], 23);
}

TEST_F(Groups, MistakesNameTheGroup) {
  const std::pair<Arguments, const char*> mistakes[] = {
      {{"--group=a", "--start_after=10s"}, "in the group a: --start_after is not before"},
      {{"--start_after=1s"}, "is for a --group"},
      {{"--group=a b"}, "cannot name a group"},
      {{"--find_max_rate", "--group=a", "--group=b"}, "changes one group"}};
  for (const auto& [flags, message] : mistakes) {
    const Outcome refused = performance(flags + Arguments{server_.url("/")});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace hello::e2e
