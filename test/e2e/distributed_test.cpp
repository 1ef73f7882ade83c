#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::HasSubstr;

Outcome merge(const Arguments& arguments, std::string_view input = "") {
  return run(Arguments{performance_program(), "merge", "--json=-"} + arguments, input);
}

TEST(Distributed, RunsUnderOpenMpiWithRanksInNamespaces) {
  REQUIRE_PROGRAM("mpirun");
  REQUIRE_PROGRAM("ip");
  const Arguments isolated{"unshare", "--map-root-user", "--net",       "--pid",
                           "--fork",  "--kill-child",    "--mount-proc"};
  if (run(isolated + Arguments{"true"}).status != 0) GTEST_SKIP() << "user namespaces are not allowed";
  const TempFolder files;
  const Outcome job =
      run(isolated + Arguments{"sh", source_path("test/e2e/mpi_job.sh"), hello_program(), files.path(), "4",
                               performance_program(), "--workload=publish", "--rate=1000", "-n1001", "-c10"});
  ASSERT_EQ(job.status, 0) << job;

  Arguments shards;
  for (int rank = 0; rank < 4; ++rank) shards.push_back(files.path("out." + std::to_string(rank) + ".json"));
  const Outcome merged = merge(shards);
  ASSERT_EQ(merged.status, 0) << merged;
  const json result = json::parse(merged.out);
  EXPECT_EQ(result["requests"]["valid"], 1001);
  EXPECT_EQ(result["histograms"]["latency"]["count"], 1001);
  EXPECT_EQ(result["connections"]["asked"], 10);

  std::set<std::string> peers;
  std::set<json> notifications;
  const std::string stored = read_file(files.path("stored"));
  for (const std::string_view line : split(stored, '\n')) {
    const json record = json::parse(line);
    peers.insert(record["peer"].get<std::string>());
    notifications.insert(record["payload"]);
  }
  EXPECT_EQ(peers.size(), 4);
  EXPECT_EQ(notifications.size(), 1001);

  shards.pop_back();
  const Outcome incomplete = merge(shards);
  EXPECT_EQ(incomplete.status, 2);
  EXPECT_THAT(incomplete.err, HasSubstr("missing shard 3"));
}

TEST(Distributed, TheMpiExampleOutlivesAShardThatFails) {
  REQUIRE_PROGRAM("mpirun");
  const HelloServer server;
  const TempFolder files;
  // The last shard begins after the others have failed, and after mpirun would have killed it for that.
  const std::string slow_host = files.write(
      "performance", "#!/bin/sh\n[ \"$OMPI_COMM_WORLD_RANK\" != 3 ] || sleep 3\nexec \"$PROGRAM\" \"$@\"\n");
  std::filesystem::permissions(slow_host, std::filesystem::perms::owner_all);
  const auto job = [&](const std::string& flag) {
    return run({"env", "--chdir=" + files.path(), "PATH=" + files.path() + ":/usr/bin:/bin",
                "PROGRAM=" + performance_program(), "TMPDIR=" + files.path(), "OMPI_ALLOW_RUN_AS_ROOT=1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
                "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe", "sh",
                source_path("docs/examples/distributed/mpi.sh"), server.url(), "--rate=500", "-n51", "-c6",
                "--start_at=" + format_rfc3339(std::chrono::system_clock::now()), flag});
  };
  const Outcome failed = job("--threshold=max<1ns");
  ASSERT_EQ(failed.status, 1) << failed;
  ASSERT_TRUE(std::filesystem::exists(files.path("all.json"))) << failed;
  EXPECT_EQ(json::parse(read_file(files.path("all.json")))["requests"]["valid"], 51);

  // The shards' files are still there, and must not stand in for those of a job that never ran.
  std::filesystem::remove(files.path("all.json"));
  for (const char* flag : {"--timeout=never", "--json=/dev/null"}) {
    EXPECT_NE(job(flag).status, 0) << flag;
    EXPECT_FALSE(std::filesystem::exists(files.path("all.json"))) << flag;
  }
}

TEST(Distributed, AShardWithMoreConnectionsTakesMoreOfTheRequests) {
  const HelloServer server;
  const TempFolder files;
  std::string targets;
  for (int i = 0; i < 31; ++i) targets += "GET " + server.url("/bytes/" + std::to_string(i)) + "\n";
  for (const Arguments& pace : {Arguments{}, Arguments{"--rate=1000"}}) {
    const auto shard = [&](const std::string& flag) {
      return run(Arguments{performance_program(), flag, "-n31", "-c3", "--json=-",
                           "--targets=" + files.write("targets", targets)} +
                 pace)
          .out;
    };
    const std::string first = shard("--shard=0/2");
    EXPECT_EQ(json::parse(first)["requests"]["valid"], 21);
    const json merged = json::parse(merge({}, first + shard("--shard=1/2")).out);
    ASSERT_EQ(merged["steps"].size(), 31);
    for (const json& step : merged["steps"]) EXPECT_EQ(step["requests"]["valid"], 1) << step["name"];
  }
}

TEST(Distributed, MergesTheLogsOfAnIndexedJob) {
  const HelloServer server;
  const auto pod_log = [&](const std::string& index, const std::string& count) {
    const Outcome pod = run({"env", "JOB_COMPLETION_INDEX=" + index, "JOB_COMPLETIONS=2",
                             performance_program(), "--shard=auto", "-n" + count, "--json=-", server.url()});
    return "[pod/load-" + index + "/performance] " + pod.out + pod.err;
  };
  const std::string first = pod_log("0", "31");
  const std::string logs = pod_log("1", "31") + first;
  const Outcome merged = merge({}, logs);
  ASSERT_EQ(merged.status, 1) << merged;
  EXPECT_EQ(json::parse(merged.out)["requests"]["valid"], 31);
  EXPECT_THAT(merged.err, HasSubstr("FAILED: the shards did not overlap"));
  EXPECT_EQ(run({performance_program(), "report", "-"}, merged.out).out, merged.err);
  EXPECT_THAT(merge({"--threshold=max<1ns"}, logs).err, HasSubstr("missed max<1ns"));
  EXPECT_THAT(merge({}, logs + first).err, HasSubstr("shard 0 is repeated"));
  EXPECT_THAT(merge({}, first + pod_log("1", "32")).err, HasSubstr("--number_of_requests is 31 and 32"));
}

TEST(Distributed, TheJobsCommandLogsTheResultLastOnOneStream) {
  const std::string manifest = read_file(source_path("docs/examples/distributed/job.yaml"));
  const std::size_t start = manifest.find("- |\n") + 4;
  const std::string script = manifest.substr(start, manifest.find("- sh\n", start) - start);
  const HelloServer server;
  const auto pod = [&](const std::string& flag) {
    return run({"env", "PATH=" + build_path("test") + ":/usr/bin:/bin", "JOB_COMPLETION_INDEX=0",
                "JOB_COMPLETIONS=2", "sh", "-c", script, "sh", "--shard=auto", "-n10", "--json=-",
                server.url(), flag});
  };
  const Outcome failed = pod("--threshold=max<1ns");
  ASSERT_EQ(failed.status, 0) << failed;
  EXPECT_EQ(failed.err, "");
  EXPECT_THAT(failed.out, HasSubstr("FAILED"));
  EXPECT_EQ(json::parse(split(trim(failed.out), '\n').back())["requests"]["valid"], 5);
  EXPECT_THAT(merge({}, failed.out).err, HasSubstr("missing shard 1"));
  EXPECT_NE(pod("--timeout=never").status, 0);
}

TEST(Distributed, TheSlurmExampleRunsWithAStandInForSrun) {
  const HelloServer server;
  const TempFolder files;
  const std::string srun =
      files.write("srun", "#!/bin/sh\nfor i in 0 1; do SLURM_PROCID=$i SLURM_NTASKS=2 \"$@\" & done; wait\n");
  std::filesystem::permissions(srun, std::filesystem::perms::owner_all);
  std::filesystem::create_symlink(performance_program(), files.path("performance"));
  const Outcome job =
      run({"env", "--chdir=" + files.path(), "PATH=" + files.path() + ":/usr/bin:/bin", "SLURM_JOB_ID=7",
           "bash", source_path("docs/examples/distributed/slurm.sbatch"), server.url(), "--rate=500", "-n51",
           "-c2", "--start_at=" + format_rfc3339(std::chrono::system_clock::now() + 500ms)});
  ASSERT_EQ(job.status, 0) << job;
  EXPECT_EQ(json::parse(read_file(files.path("all.7.json")))["requests"]["valid"], 51);
}

}  // namespace
}  // namespace hello::e2e
