#include "study/folder.hpp"

#include <gmock/gmock.h>

#include "../judge/sample_result.hpp"
#include "../temporary_folder.hpp"
#include "base/errors.hpp"

namespace hello::study {
namespace {

using Status = report::SweepRun::Status;

Manifest manifest(const char* command = "study", const char* inputs = "1") {
  return {command,
          inputs,
          "machine",
          "date",
          {{.varied = {{"url", "../a"}}}, {.varied = {{"url", "b"}}}, {.varied = {{"url", "c"}}}}};
}

void save(Folder&& folder, std::size_t run, const std::string& input = "absent") {
  folder.save_result(run, stats::sample_result(), {input}, std::chrono::system_clock::now());
}

TEST(Folder, ResumesWhatHasNoResult) {
  const TemporaryFolder out;
  {
    Folder folder(out.path(), manifest());
    stats::Result cut_short = stats::sample_result();
    cut_short.complete = false;
    folder.save_result(0, cut_short, {"absent"}, {});
    folder.save_failure(1, "no server");
    EXPECT_THROW(Folder(out.path(), manifest()), UsageError);
  }
  const report::Sweep sweep = read_sweep(out.path());
  EXPECT_EQ(sweep.runs[0].file, "run-001-___a.json");
  EXPECT_EQ(sweep.runs[1].failure, "no server");
  EXPECT_EQ(sweep.runs[2].status, Status::kPending);
  out.write("run-003-c.json", "{\"format\":1,\"complete\":tr");
  const Folder resumed(out.path(), manifest());
  EXPECT_TRUE(resumed.is_done(0));
  EXPECT_FALSE(resumed.is_done(1) || resumed.is_done(2));
}

TEST(Folder, IsNotResumedIfAnInputChangedDuringItsRun) {
  const TemporaryFolder out;
  out.write("module.lua", "return 1");
  Folder(out.path(), manifest()).save_result(0, stats::sample_result(), {out / "module.lua"}, WallTime());
  EXPECT_THROW(Folder(out.path(), manifest()), UsageError);
}

TEST(Folder, IsNotResumedIfAFolderOfInputsHasGainedAFile) {
  const TemporaryFolder out;
  const TemporaryFolder stubs;
  stubs.write("a.json", "{}");
  save(Folder(out.path(), manifest()), 0, stubs.path());
  EXPECT_NO_THROW(Folder(out.path(), manifest()));
  stubs.write("b.json", "{}");
  EXPECT_THROW(Folder(out.path(), manifest()), UsageError);
}

TEST(Folder, NeverOverwritesOtherResults) {
  const TemporaryFolder out;
  Folder(out.path(), manifest("a first try")).save_failure(0, "wrong port");
  save(Folder(out.path(), manifest()), 0);
  EXPECT_THROW(Folder(out.path(), manifest("another")), UsageError);
  EXPECT_THROW(Folder(out.path(), manifest("study", "edited")), UsageError);
  out.write("study.manifest", "[]");
  EXPECT_THROW(Folder(out.path(), manifest()), UsageError);

  const TemporaryFolder foreign;
  foreign.write("results.csv", "mine");
  EXPECT_THROW(Folder(foreign.path(), manifest()), UsageError);
}

}  // namespace
}  // namespace hello::study
