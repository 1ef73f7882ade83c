#include "engine/shard.hpp"

#include <fmt/format.h>
#include <cstdlib>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hello::load {
namespace {

constexpr std::uint64_t kMostShards = 100'000;

struct Launcher {
  const char* rank;
  const char* count;
};

/// MPI comes first, since mpirun inside a Slurm job leaves Slurm's variables set to the batch script's.
constexpr Launcher kLaunchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},         {"SLURM_PROCID", "SLURM_NTASKS"},
    {"JOB_COMPLETION_INDEX", "JOB_COMPLETIONS"},
};

Shard make_shard(std::string_view rank_text, std::string_view count_text, const std::string& origin) {
  const auto rank = to_unsigned(trim(rank_text));
  const auto count = to_unsigned(trim(count_text));
  if (!rank || !count || *rank >= *count || *count > kMostShards) {
    throw UsageError(
        fmt::format("{} is not a rank counted from 0 and a number of shards (at most {}), like 0/4", origin,
                    kMostShards));
  }
  return {static_cast<std::uint32_t>(*rank), static_cast<std::uint32_t>(*count)};
}

}  // namespace

Shard parse_shard(std::string_view text, const std::function<const char*(const char*)>& environment) {
  if (!iequals(trim(text), "auto")) {
    std::string_view count = text;
    const std::string_view rank = take_until(count, '/');
    return make_shard(rank, count, fmt::format("'{}'", printable(text)));
  }
  std::string problem =
      "no launcher's variables are set; start it with mpirun, srun or a Kubernetes Indexed Job";
  for (const Launcher& launcher : kLaunchers) {
    const char* rank = environment(launcher.rank);
    const char* count = environment(launcher.count);
    if (rank == nullptr) continue;
    if (count != nullptr) {
      return make_shard(
          rank, count,
          fmt::format("{}={} with {}={}", launcher.rank, printable(rank), launcher.count, printable(count)));
    }
    problem = fmt::format("{} is set, but {} is not; set it to the number of shards", launcher.rank,
                          launcher.count);
  }
  throw UsageError(problem + ", or write --shard=R/W");
}

Shard parse_own_shard(std::string_view text) {
  return parse_shard(text, [](const char* name) { return std::getenv(name); });
}

}  // namespace hello::load
