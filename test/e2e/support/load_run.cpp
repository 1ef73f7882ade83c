#include "support/load_run.hpp"

#include <filesystem>

#include "base/files.hpp"

namespace hello::e2e {

double LoadRun::operator[](const std::string& pointer) const {
  const nlohmann::json::json_pointer place(pointer);
  if (!result.contains(place) || !result[place].is_number()) {
    throw std::runtime_error("no number at " + pointer + " after:\n" + out + err);
  }
  return result[place];
}

bool LoadRun::warns(const std::string& code) const {
  return result.at("warnings").dump().find('"' + code + '"') != std::string::npos;
}

Load::Load(const Arguments& flags, const Arguments& wrapper)
    : process_(wrapper + Arguments{performance_program(), "--json=" + files_.path("result.json")} + flags) {}

LoadRun Load::wait() {
  LoadRun run{process_.wait()};
  if (!std::filesystem::exists(files_.path("result.json"))) return run;
  run.result = nlohmann::json::parse(read_file(files_.path("result.json")));
  EXPECT_EQ(run["/requests/started"],
            run["/requests/valid"] + run["/requests/failed"] + run["/requests/unfinished"]);
  double failures = 0;
  for (const auto& count : run.result["errors"]) failures += count.get<double>();
  EXPECT_EQ(failures, run["/requests/failed"]);
  return run;
}

}  // namespace hello::e2e
